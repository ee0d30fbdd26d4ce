/** This is a user's program in TypeScript, which is compiled both as CommonJS and as an ES module. */

import { type Groth16Proof, groth16, stored } from "proofmill";

async function main() {
  const input = { factors: [3n, "5"] };
  const result: { proof: Groth16Proof; publicSignals: string[] } = await groth16.fullProve(
    input,
    "factors.wasm",
    stored("factors-key"),
  );
  console.log(JSON.stringify(result));
}

/** Is never called, and shows that the declarations are not `any`. */
export function misuse() {
  // @ts-expect-error: a signal cannot be undefined.
  return groth16.fullProve({ factors: undefined }, "factors.wasm", "factors.zkey");
}

main();
