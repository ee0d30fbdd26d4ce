/** These are the requests that prove, which calls and jobs share. */

import { type FileLike, open, type Stored } from "./files.js";
import type { Content } from "./platform.js";
import type { Plan } from "./service.js";
import { type CircuitSignals, inputJson } from "./signals.js";

/** Plans a proof from a circuit's inputs. */
export function planFullProve(input: CircuitSignals, wasm: FileLike | Stored, zkey: FileLike | Stored): Plan {
  const body = inputJson(input);
  return async (resolve) => {
    const [circuit, key] = await Promise.all([resolve("circuit", wasm), resolve("key", zkey)]);
    return { method: "POST", path: `keys/${encodeURIComponent(key)}:fullProve`, query: { circuit }, body };
  };
}

/** Plans a proof from a witness. */
export function planProve(zkey: FileLike | Stored, witness: FileLike): Plan {
  let body: Content | undefined;
  return async (resolve, signal) => {
    body ??= await (await open(witness, signal)).read(signal);
    return { method: "POST", path: `keys/${encodeURIComponent(await resolve("key", zkey))}:prove`, body };
  };
}
