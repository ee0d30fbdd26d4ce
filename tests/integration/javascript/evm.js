/** This script deploys a Solidity verifier in an EVM, and prints what `verifyProof` returns for each calldata. */

import { readFileSync } from "node:fs";
import { createEVM } from "@ethereumjs/evm";
import solc from "solc";

const [path, ...calldatas] = process.argv.slice(2);
const compilation = {
  language: "Solidity",
  sources: { verifier: { content: readFileSync(path, "utf8") } },
  settings: {
    evmVersion: "cancun",
    outputSelection: { "*": { "*": ["evm.bytecode.object", "evm.methodIdentifiers"] } },
  },
};
const { contracts, errors } = JSON.parse(solc.compile(JSON.stringify(compilation)));
if (!contracts) throw new Error(JSON.stringify(errors));
const { bytecode, methodIdentifiers } = contracts.verifier.Groth16Verifier.evm;
const [selector] = Object.values(methodIdentifiers);

const evm = await createEVM();
const run = (hex, to) => evm.runCall({ to, data: Buffer.from(hex, "hex"), gasLimit: 10_000_000n });
const { createdAddress } = await run(bytecode.object);
for (const calldata of calldatas) {
  // Arrays of fixed length are encoded as their words, end to end.
  const words = JSON.parse(`[${calldata}]`)
    .flat(2)
    .map((word) => word.slice(2));
  const { execResult } = await run(selector + words.join(""), createdAddress);
  if (execResult.exceptionError) throw new Error(execResult.exceptionError.error);
  console.log(BigInt(`0x${Buffer.from(execResult.returnValue).toString("hex")}`) === 1n);
}
