import { invalid } from "./errors.js";
import type { FileLike, MemoryFile, Stored } from "./files.js";
import type { Options } from "./groth16.js";
import { platform } from "./platform.js";
import type { Plan, Service } from "./service.js";
import { type CircuitSignals, inputJson } from "./signals.js";

/** Returns the functions of snarkjs's `wtns`, on a service. */
export function wtnsOn(service: () => Service) {
  return {
    /** Computes a circuit's witness, and writes the .wtns file to a path or into a `{type: "mem"}`. */
    async calculate(
      input: CircuitSignals,
      wasm: FileLike | Stored,
      output: string | MemoryFile,
      options?: Options,
    ): Promise<void> {
      if (typeof output !== "string" && output?.type !== "mem") {
        throw invalid("TYPE_MISMATCH", 'the output must be a path or {type: "mem"}');
      }
      const body = inputJson(input);
      const plan: Plan = async (resolve) => {
        const circuit = encodeURIComponent(await resolve("circuit", wasm));
        return { method: "POST", path: `circuits/${circuit}:calculateWitness`, body };
      };
      const current = service();
      const witness = await current.perform(plan, options, (call, signal) => current.connection.bytes(call, signal));
      if (typeof output === "string") await platform.write(output, witness);
      // snarkjs reads the array's whole buffer, which Node may have pooled.
      else output.data = new Uint8Array(witness);
    },
  };
}
