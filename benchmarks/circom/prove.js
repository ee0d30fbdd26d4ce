// Prints the median milliseconds that snarkjs takes to prove, warm and with both files in memory: prove.js ZKEY WTNS VKEY

const fs = require("fs");
const { groth16 } = require("snarkjs");

async function main(zkey, wtns, verificationKey) {
  const times = [];
  for (let run = 0; run <= 5; run++) {
    const started = performance.now();
    const { proof, publicSignals } = await groth16.prove(zkey, wtns);
    times.push(performance.now() - started);
    if (!(await groth16.verify(JSON.parse(verificationKey), publicSignals, proof))) throw new Error("a wrong proof");
  }
  console.log(times.slice(1).sort((a, b) => a - b)[2]);
  process.exit();
}

main(...process.argv.slice(2).map((path) => fs.readFileSync(path)));
