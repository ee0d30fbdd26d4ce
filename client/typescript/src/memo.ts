import { abortable } from "./cancellation.js";

interface Flight<T> {
  result: Promise<T>;
  controller: AbortController;
  waiters: number;
}

/** A memo does each piece of work once. Concurrent callers share it, and it stops when the last of them gives up. */
export class Memo<T> {
  readonly #results = new Map<string, T>();
  readonly #flights = new Map<string, Flight<T>>();

  /** Returns the result for a key, and does the work if there is none yet. A failure is not remembered. */
  async get(key: string, work: (signal: AbortSignal) => Promise<T>, signal: AbortSignal): Promise<T> {
    if (this.#results.has(key)) return this.#results.get(key) as T;
    const flight = this.#flights.get(key) ?? this.#start(key, work);
    flight.waiters++;
    try {
      const result = await abortable(flight.result, signal);
      this.#results.set(key, result);
      return result;
    } finally {
      if (--flight.waiters === 0) {
        this.#flights.delete(key);
        flight.controller.abort();
      }
    }
  }

  /** Forgets a result. Work that is under way goes on. */
  forget(key: string): void {
    this.#results.delete(key);
  }

  #start(key: string, work: (signal: AbortSignal) => Promise<T>): Flight<T> {
    const controller = new AbortController();
    const flight = { result: work(controller.signal), controller, waiters: 0 };
    this.#flights.set(key, flight);
    return flight;
  }
}
