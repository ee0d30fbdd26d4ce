import { ProofmillError } from "./errors.js";

/** These options end a call early. */
export interface CallOptions {
  /** When this aborts, the call fails with `CANCELLED`. */
  signal?: AbortSignal | undefined;
  /** After this many milliseconds, uploads and retries included, the call fails with `DEADLINE_EXCEEDED`. */
  timeout?: number | undefined;
}

// A timer that is set for longer fires at once.
const LONGEST_TIMER = 2 ** 31 - 1;

/** Runs work under one signal, which stands for both the caller's signal and the timeout. */
export async function bounded<T>(
  { signal, timeout = Infinity }: CallOptions,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const controller = new AbortController();
  const end = (code: string, message: string, cause?: unknown) =>
    controller.abort(new ProofmillError({ code, reason: code, message }, cause));
  const cancel = () => end("CANCELLED", "the call was cancelled", signal?.reason);
  const expire = () => end("DEADLINE_EXCEEDED", `the call took more than ${timeout} ms`);

  const timer = timeout <= LONGEST_TIMER ? setTimeout(expire, timeout) : undefined;
  signal?.addEventListener("abort", cancel);
  try {
    if (signal?.aborted) cancel();
    controller.signal.throwIfAborted();
    return await abortable(work(controller.signal), controller.signal);
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", cancel);
    controller.abort(); // If one of two uploads failed, the other is still running.
  }
}

/** Waits for a promise until a signal aborts. */
export function abortable<T>(promise: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort);
    promise.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}

/** Waits for some milliseconds, or until a signal aborts. */
export function sleep(milliseconds: number, signal: AbortSignal): Promise<void> {
  let timer: ReturnType<typeof setTimeout>;
  const elapsed = new Promise<void>((resolve) => {
    timer = setTimeout(resolve, milliseconds);
  });
  return abortable(elapsed, signal).finally(() => clearTimeout(timer));
}
