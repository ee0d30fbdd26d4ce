/** This package has snarkjs's Groth16 functions, computed by a Proofmill service. */

import { artifactsOn } from "./artifacts.js";
import type { ClientOptions } from "./connection.js";
import { groth16On } from "./groth16.js";
import { jobsOn } from "./jobs.js";
import { Service } from "./service.js";
import { wtnsOn } from "./wtns.js";

export type { UploadOptions } from "./artifacts.js";
export type { CallOptions } from "./cancellation.js";
export type { ClientOptions } from "./connection.js";
export { type Failure, ProofmillError } from "./errors.js";
export { type FileLike, type MemoryFile, type Stored, stored } from "./files.js";
export type { Logger, Options } from "./groth16.js";
export type { Job, JobMetadata, SubmitOptions, WaitOptions } from "./jobs.js";
export type { Groth16Proof, ProofLike, Proved, PublicSignals } from "./proofs.js";
export type { CircuitSignals, Numeric, Signal } from "./signals.js";

/** A client calls one service, and remembers which files that service has. */
export class Client {
  readonly #service: Service;
  readonly groth16 = groth16On(() => this.#service);
  readonly wtns = wtnsOn(() => this.#service);
  readonly artifacts = artifactsOn(() => this.#service);
  readonly jobs = jobsOn(() => this.#service);

  constructor(options: ClientOptions = {}) {
    this.#service = new Service(options);
  }
}

let configured: Service | undefined;

/** Names the service of this module's `groth16`, `wtns`, `artifacts` and `jobs`. */
export function configure(options: ClientOptions): void {
  configured = new Service(options);
}

function defaultService(): Service {
  configured ??= new Service({});
  return configured;
}

/** These functions prove and verify, as snarkjs's do. */
export const groth16 = groth16On(defaultService);
/** This function computes witnesses, as snarkjs's does. */
export const wtns = wtnsOn(defaultService);
/** These functions store and delete keys and circuits. */
export const artifacts = artifactsOn(defaultService);
/** These functions prove without holding a connection. */
export const jobs = jobsOn(defaultService);
