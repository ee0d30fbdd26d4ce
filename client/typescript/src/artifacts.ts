import type { CallOptions } from "./cancellation.js";
import { type FileLike, type Stored, stored } from "./files.js";
import type { Service } from "./service.js";
import type { Kind } from "./uploads.js";

/** These are the options of an upload. */
export interface UploadOptions extends CallOptions {
  /** This is a name for `stored`, of up to 128 ASCII letters, digits, dots, hyphens and underscores. */
  name?: string | undefined;
  /** This allows the name to be taken from another artifact. */
  replaceName?: boolean | undefined;
}

/** Returns the functions that manage a service's keys and circuits. They need a `manage` token. */
export function artifactsOn(service: () => Service) {
  async function upload(kind: Kind, file: FileLike, options: UploadOptions = {}): Promise<Stored> {
    const current = service();
    return current.run(options, async (signal) => {
      const id = await current.uploads.resolve(kind, file, signal, true);
      if (options.name !== undefined) {
        const query = { name: options.name, replaceName: String(options.replaceName ?? false) };
        await current.connection.json({ method: "POST", path: `artifacts/${id}:name`, query }, signal);
      }
      return stored(id);
    });
  }

  return {
    /** Stores a .zkey file, unless the service has it. */
    uploadKey: (zkey: FileLike, options?: UploadOptions) => upload("key", zkey, options),

    /** Stores a circuit's .wasm or its graph, unless the service has it. */
    uploadCircuit: (wasm: FileLike, options?: UploadOptions) => upload("circuit", wasm, options),

    /** Deletes a key or a circuit, with all its names. */
    async delete(artifact: Stored, options?: CallOptions): Promise<void> {
      await service().ask({ method: "DELETE", path: `artifacts/${encodeURIComponent(artifact.name)}` }, options);
    },
  };
}
