// Prints the median milliseconds that snarkjs's witness calculator takes, compiled and warm, and the witness's SHA-256:
// witness.js WASM INPUT

const { createHash } = require("crypto");
const fs = require("fs");
const { WitnessCalculatorBuilder } = require("circom_runtime");

async function main(wasm, input) {
  const calculator = await WitnessCalculatorBuilder(wasm);
  const times = [];
  const digests = new Set();
  for (let run = -3; run < 9; run++) {
    const started = performance.now();
    const witness = await calculator.calculateWTNSBin(JSON.parse(input));
    if (run >= 0) times.push(performance.now() - started);
    digests.add(createHash("sha256").update(witness).digest("hex"));
  }
  console.log(times.sort((a, b) => a - b)[4], ...digests);
}

main(...process.argv.slice(2).map((path) => fs.readFileSync(path)));
