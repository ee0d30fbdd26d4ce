/** This script opens each page that it is given in Chromium, proves there, and prints the outcomes as JSON. */

import { chromium } from "playwright-core";

async function prove({ url, token }) {
  const { configure, groth16, jobs, stored, wtns } = await import("/node_modules/proofmill/dist/esm/index.js");
  configure({ url, token });
  try {
    const [input, witness] = [{ factors: [3n, 5] }, { type: "mem" }];
    await wtns.calculate(input, "page.wasm", witness);
    return [
      await groth16.fullProve(input, "page.wasm", "factors.zkey"),
      await groth16.prove(await (await fetch("factors.zkey")).blob(), witness),
      await jobs.result(await jobs.fullProve(input, stored("factors"), stored("factors-key"))),
    ];
  } catch ({ name, reason, message }) {
    return { name, reason, message };
  }
}

const { CHROMIUM, PROOFMILL_URL, PROOFMILL_TOKEN } = process.env;
const browser = await chromium.launch({ executablePath: CHROMIUM, args: ["--disable-gpu", "--disable-quic"] });
try {
  for (const address of process.argv.slice(2)) {
    const page = await browser.newPage();
    await page.goto(address);
    console.log(JSON.stringify(await page.evaluate(prove, { url: PROOFMILL_URL, token: PROOFMILL_TOKEN })));
  }
} finally {
  await browser.close();
}
