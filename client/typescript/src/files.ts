import { invalid } from "./errors.js";
import { platform, randomId, type Source } from "./platform.js";

/** This is snarkjs's file in memory. One that is to be written starts without data. */
export interface MemoryFile {
  type: "mem";
  data?: Uint8Array | undefined;
}

/** This is a file or its place. A string is a path in Node, and a URL in a browser. */
export type FileLike = string | URL | Uint8Array | ArrayBuffer | Blob | MemoryFile;

/** This refers to a key or a circuit that the service already has. */
export interface Stored {
  type: "stored";
  /** This is one of its names, or its id. */
  name: string;
}

/** Refers to a stored key or circuit by its name or id, in place of its file. */
export function stored(name: string): Stored {
  return { type: "stored", name };
}

/** Says whether a value is what `stored` returns. */
export function isStored(value: unknown): value is Stored {
  return Object(value).type === "stored";
}

const blobVersions = new WeakMap<Blob, string>();

/** Finds a file, however it was given. */
export async function open(file: FileLike, signal: AbortSignal): Promise<Source> {
  if (typeof file === "string" || file instanceof URL) return platform.open(file, signal);
  if (file instanceof Blob) {
    if (!blobVersions.has(file)) blobVersions.set(file, randomId());
    return { version: blobVersions.get(file), read: async () => file };
  }
  const bytes = Object(file).type === "mem" ? (file as MemoryFile).data : file;
  if (!(ArrayBuffer.isView(bytes) || bytes instanceof ArrayBuffer)) {
    throw invalid("TYPE_MISMATCH", 'a file must be a path, a URL, bytes, a Blob or {type: "mem", data}');
  }
  // The Blob is a copy, so what is hashed is what is sent, even if the caller changes the bytes.
  const copy = new Blob([bytes as BlobPart]);
  return { read: async () => copy };
}
