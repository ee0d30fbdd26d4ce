import type { Connection } from "./connection.js";
import { hasReason, invalid, ProofmillError } from "./errors.js";
import { type FileLike, isStored, open, type Stored } from "./files.js";
import { Memo } from "./memo.js";
import { platform, type Source } from "./platform.js";

// An artifact's id is the hash of its kind's line and its file.
const KINDS = {
  key: { route: "keys", line: "proofmill groth16_key zkey\n" },
  circuit: { route: "circuits", line: "proofmill circom_circuit\n" },
};

/** This is a kind of artifact. */
export type Kind = keyof typeof KINDS;

/** This class turns files into the ids of artifacts, and sends only those that the service lacks. */
export class Uploads {
  readonly #connection: Connection;
  readonly #ids = new Memo<string>();
  readonly #present = new Memo<void>();

  constructor(connection: Connection) {
    this.#connection = connection;
  }

  /** Returns what the service calls a file. With `recheck`, it asks even about one that it has seen stored. */
  async resolve(kind: Kind, file: FileLike | Stored, signal: AbortSignal, recheck = false): Promise<string> {
    if (isStored(file)) return file.name;
    const source = await open(file, signal);
    const hash = async (signal: AbortSignal) =>
      `sha256:${await platform.sha256(KINDS[kind].line, await source.read(signal), signal)}`;
    const id = await (source.version ? this.#ids.get(`${kind} ${source.version}`, hash, signal) : hash(signal));
    if (recheck) this.#present.forget(id);
    await this.#present.get(id, (signal) => this.#ensure(kind, id, source, signal), signal);
    return id;
  }

  async #ensure(kind: Kind, id: string, source: Source, signal: AbortSignal): Promise<void> {
    try {
      await this.#connection.json({ method: "GET", path: `artifacts/${id}` }, signal);
    } catch (error) {
      if (!hasReason(error, "ARTIFACT_NOT_FOUND")) throw error;
      if ((await this.#send(kind, source, signal)).id !== id) {
        throw invalid("UNREADABLE_FILE", `the ${kind} changed while it was being read`);
      }
    }
  }

  async #send(kind: Kind, source: Source, signal: AbortSignal): Promise<{ id: string }> {
    const body = await source.read(signal);
    try {
      return await this.#connection.json({ method: "POST", path: KINDS[kind].route, body }, signal);
    } catch (error) {
      if (!hasReason(error, "COMPUTE_ONLY")) throw error;
      const message = `the service lacks this ${kind}, and a compute token cannot upload it; pass stored(NAME)`;
      throw new ProofmillError({ ...error, message }, error);
    }
  }
}
