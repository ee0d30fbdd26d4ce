import { bounded, type CallOptions } from "./cancellation.js";
import { type Call, type ClientOptions, Connection } from "./connection.js";
import { hasReason } from "./errors.js";
import type { FileLike, Stored } from "./files.js";
import { type Kind, Uploads } from "./uploads.js";

/** A resolver returns what the service calls a key or a circuit, and uploads it first if need be. */
export type Resolver = (kind: Kind, file: FileLike | Stored) => Promise<string>;

/** A plan makes a request, once it has learnt what the service calls its files. */
export type Plan = (resolve: Resolver, signal: AbortSignal) => Promise<Call>;

/** This is what all the methods of one client share. */
export class Service {
  readonly connection: Connection;
  readonly uploads: Uploads;
  readonly #timeout: number | undefined;

  constructor(options: ClientOptions) {
    this.connection = new Connection(options);
    this.uploads = new Uploads(this.connection);
    this.#timeout = options.timeout;
  }

  /** Runs work within a call's limits. */
  run<T>(options: CallOptions | null | undefined, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    return bounded({ signal: options?.signal, timeout: options?.timeout ?? this.#timeout }, work);
  }

  /** Makes one request whose answer is JSON. */
  ask<T>(call: Call, options: CallOptions | undefined): Promise<T> {
    return this.run(options, (signal) => this.connection.json<T>(call, signal));
  }

  /** Makes a plan's request. If one of its artifacts has been deleted, the file is uploaded again. */
  perform<T>(
    plan: Plan,
    options: CallOptions | undefined,
    send = (call: Call, signal: AbortSignal) => this.connection.json<T>(call, signal),
  ): Promise<T> {
    return this.run(options, async (signal) => {
      try {
        return await send(await this.prepare(plan, signal, false), signal);
      } catch (error) {
        if (!hasReason(error, "ARTIFACT_NOT_FOUND")) throw error;
        return send(await this.prepare(plan, signal, true), signal);
      }
    });
  }

  /** Returns a plan's request, after any uploads that it needs. */
  prepare(plan: Plan, signal: AbortSignal, recheck: boolean): Promise<Call> {
    return plan((kind, file) => this.uploads.resolve(kind, file, signal, recheck), signal);
  }
}
