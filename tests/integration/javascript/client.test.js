/** These tests compare the client with snarkjs, and disturb it, against a real service. */

import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { artifacts, Client, groth16, jobs, ProofmillError, stored, wtns } from "proofmill";
import * as snarkjs from "snarkjs";
import { startRelay } from "./relay.js";

const INPUT = { factors: [3, 5] };
const FILES = ["factors.wasm", "factors.zkey"];
const NAMES = [stored("factors"), stored("factors-key")];
const KEY = JSON.parse(readFileSync("verification_key.json"));
const R = 21888242871839275222246405745257275088548364400416034343698204186575808495617n;

after(() => globalThis.curve_bn128?.terminate());

async function relayed(t, options) {
  const relay = await startRelay(t);
  return { relay, client: new Client({ url: relay.url, token: process.env.PROOFMILL_TOKEN, ...options }) };
}

/** Returns the demo circuit with a custom section, which makes it a file that the service has not seen. */
function newCircuit(name) {
  const section = Buffer.from([0, name.length + 1, name.length, ...Buffer.from(name)]);
  return Buffer.concat([readFileSync("factors.wasm"), section]);
}

test("results are snarkjs's, and snarkjs accepts the proofs", async () => {
  const shape = (value) => JSON.stringify(value).replace(/"\d{20,}"/g, "N");
  const theirs = await snarkjs.groth16.fullProve(INPUT, ...FILES);
  const ours = await groth16.fullProve(INPUT, ...FILES, console, { singleThread: true }, { singleThread: true });
  assert.equal(shape(ours), shape(theirs));
  assert.equal(await snarkjs.groth16.verify(KEY, ours.publicSignals, ours.proof), true);
  assert.equal(await groth16.verify(KEY, theirs.publicSignals, theirs.proof), true);
  for (const signals of [[], ["15"], [1n, "0x2", 3]]) {
    const expected = await snarkjs.groth16.exportSolidityCallData(ours.proof, signals);
    assert.equal(await groth16.exportSolidityCallData(ours.proof, signals), expected);
  }
});

test("a witness is snarkjs's, and either of them proves it", async () => {
  const [ours, theirs] = [{ type: "mem" }, { type: "mem" }];
  await wtns.calculate(INPUT, "factors.wasm", ours);
  await wtns.calculate(INPUT, "factors.wasm", "written.wtns");
  await snarkjs.wtns.calculate(INPUT, "factors.wasm", theirs);
  assert.deepEqual(ours.data, theirs.data);
  for (const [prover, witness] of [
    [groth16, theirs],
    [groth16, "written.wtns"],
    [snarkjs.groth16, ours],
  ]) {
    const { proof, publicSignals } = await prover.prove("factors.zkey", witness);
    assert.equal(await snarkjs.groth16.verify(KEY, publicSignals, proof), true);
  }
});

test("verify is false wherever snarkjs's is", async () => {
  const { proof } = await groth16.fullProve(INPUT, ...NAMES);
  const changes = [
    { pi_a: proof.pi_c },
    { pi_a: ["1", "1", "1"] },
    { pi_a: ["0", "1", "0"] },
    { pi_a: [...proof.pi_a.slice(0, 2), "2"] },
    { pi_b: proof.pi_b.map((pair) => pair.toReversed()) },
    { pi_c: [2n ** 256n - 1n, "2", "1"] },
    { pi_a: proof.pi_c, curve: "bls12381", protocol: "plonk" },
  ];
  const claims = [
    ...[["16"], [R + 15n], [2n ** 300n], ["-1"], []].map((signals) => [signals, proof]),
    ...changes.map((change) => [["15"], { ...proof, ...change }]),
  ];
  for (const claim of claims) {
    const objections = [];
    assert.equal(await snarkjs.groth16.verify(KEY, ...claim), false);
    assert.equal(await groth16.verify(KEY, ...claim, { error: (text) => objections.push(text) }), false);
    assert.equal(await groth16.verify(NAMES[1], ...claim), false);
    assert.equal(objections.length, 1);
  }
  await assert.rejects(groth16.verify(KEY, proof, ["15"]), { reason: "TYPE_MISMATCH" });
  await assert.rejects(groth16.verify(stored("absent"), ["15"], proof), { reason: "ARTIFACT_NOT_FOUND" });
});

test("inputs arrive exactly, or are refused", async () => {
  for (const factors of [[3n, "0x5"], [[3], [["5"]]], Uint8Array.of(3, 5), BigInt64Array.of(3n, 5n)]) {
    assert.deepEqual((await groth16.fullProve({ factors }, ...NAMES)).publicSignals, ["15"]);
  }
  const prove = (value) => groth16.fullProve({ factors: [3, value] }, ...NAMES);
  await assert.rejects(prove(2 ** 53), { reason: "VALUE_OUT_OF_RANGE", message: /^input\.factors\[1\]/ });
  for (const value of [Number.NaN, Infinity, 1.5, undefined, null, new Date(), new Map(), Array(1)]) {
    await assert.rejects(prove(value), { reason: "TYPE_MISMATCH", requestId: undefined });
  }
  await assert.rejects(groth16.fullProve({ ...INPUT, extra: undefined }, ...NAMES), /input\.extra is undefined/);
  await assert.rejects(prove(true), ProofmillError);
  await assert.rejects(prove(true), { code: "INVALID_ARGUMENT", reason: "ASSERTION_FAILED", requestId: /./ });
});

test("a file is uploaded once, in whatever form, and again once it is changed or deleted", async (t) => {
  const { relay, client } = await relayed(t);
  const prove = (wasm) => client.groth16.fullProve(INPUT, wasm, "factors.zkey");
  const data = new Uint8Array(newCircuit("first"));
  writeFileSync("changing.wasm", data);
  const forms = [
    "changing.wasm",
    pathToFileURL("changing.wasm"),
    data,
    data.buffer,
    new Blob([data]),
    { type: "mem", data },
  ];
  await Promise.all(forms.map(prove));
  assert.deepEqual(relay.uploads(), ["POST /v1/circuits"]);

  relay.seen.length = 0;
  await prove("changing.wasm");
  assert.equal(relay.seen.length, 1);

  writeFileSync("changing.wasm", newCircuit("other"));
  await prove("changing.wasm");
  data.set(newCircuit("third"));
  await prove(data);
  assert.equal(relay.uploads().length, 2);

  await artifacts.delete(await artifacts.uploadCircuit(data));
  await prove(data);
  await artifacts.delete(await artifacts.uploadCircuit(data));
  await client.jobs.result(await client.jobs.fullProve(INPUT, data, "factors.zkey"));
  assert.equal(relay.uploads().length, 4);
  await assert.rejects(prove("absent.wasm"), { reason: "UNREADABLE_FILE" });
});

test("a URL is downloaded only when its ETag changes", async (t) => {
  let [etag, downloads] = ["one", 0];
  const server = createServer(({ method }, response) => {
    downloads += method === "GET";
    response.writeHead(200, { etag }).end(newCircuit(etag));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  const upload = () => artifacts.uploadCircuit(`http://127.0.0.1:${server.address().port}/`);
  const first = await upload();
  assert.deepEqual([await upload(), downloads], [first, 1]);
  etag = "two";
  assert.notDeepEqual(await upload(), first);
});

test("a caller who gives up leaves a shared upload to the others", async (t) => {
  const { relay, client } = await relayed(t);
  const [wasm, controller] = [new Blob([newCircuit("shared")]), new AbortController()];
  relay.faults.push((response) => {
    controller.abort();
    response.destroy();
  });
  const [first, second] = [controller, {}].map(({ signal }) =>
    client.groth16.fullProve(INPUT, wasm, NAMES[1], null, { signal }),
  );
  await assert.rejects(first, { reason: "CANCELLED" });
  assert.deepEqual((await second).publicSignals, ["15"]);
});

test("a compute token proves with stored names, and cannot upload", async () => {
  const client = new Client({ token: process.env.COMPUTE_TOKEN });
  assert.deepEqual((await client.groth16.fullProve(INPUT, ...NAMES)).publicSignals, ["15"]);
  for (const wasm of [newCircuit("refused"), new Uint8Array(32 << 20)]) {
    await assert.rejects(client.groth16.fullProve(INPUT, wasm, NAMES[1]), {
      reason: "COMPUTE_ONLY",
      message: /stored\(NAME\)/,
    });
  }
});

test("passing faults are retried, for a bounded time", async (t) => {
  const { relay, client } = await relayed(t, { retryFor: 1500 });
  const prove = (options) => client.groth16.fullProve(INPUT, ...NAMES, null, options);
  const refuse = (status, headers) => (response) => response.writeHead(status, headers).end();
  relay.faults.push(refuse(503), (response) => response.destroy(), refuse(429, { "retry-after": "1" }));
  const start = performance.now();
  assert.deepEqual((await prove()).publicSignals, ["15"]);
  assert.ok(performance.now() - start > 1000);
  assert.equal(relay.seen.length, 4);

  relay.faults.push(refuse(404));
  await assert.rejects(prove(), { reason: "MALFORMED_RESPONSE" });
  relay.faults.push(...Array(9).fill(refuse(503)));
  await assert.rejects(prove(), { code: "UNAVAILABLE" });
  relay.faults = [() => {}];
  await assert.rejects(prove({ timeout: 100 }), { reason: "DEADLINE_EXCEEDED" });
  await assert.rejects(prove({ signal: AbortSignal.abort() }), { reason: "CANCELLED" });
});

test("a token does not travel in the clear, or to another service", async () => {
  const token = process.env.PROOFMILL_TOKEN;
  for (const url of ["http://gpu.example", "http://127.0.0.1.example"]) {
    assert.throws(() => new Client({ url, token }), { reason: "INSECURE_TOKEN" });
    assert.doesNotThrow(() => new Client({ url, token, insecure: true }));
  }
  assert.throws(() => new Client({ url: "localhost:8080" }), { reason: "INVALID_SETTING" });
  const named = new Client({ url: process.env.PROOFMILL_URL });
  await assert.rejects(named.groth16.fullProve(INPUT, ...NAMES), { reason: "TOKEN_MISSING" });
});

test("jobs are submitted, followed, listed and deleted", async () => {
  const submit = (input) => jobs.fullProve(input, ...FILES, { idempotencyKey: "once" });
  const [job, states] = [await submit(INPUT), []];
  const { publicSignals } = await jobs.result(job.name, { onProgress: ({ state }) => states.push(state) });
  assert.deepEqual([publicSignals, states.at(-1)], [["15"], "succeeded"]);
  assert.equal((await submit(INPUT)).name, job.name);
  await assert.rejects(submit({ factors: [3, 7] }), { reason: "IDEMPOTENCY_KEY_REUSED" });
  await assert.rejects(jobs.result(await jobs.fullProve({}, ...NAMES)), { reason: "MISSING_SIGNAL" });
  assert.equal((await jobs.wait(await jobs.prove("factors.zkey", "factors.wtns"))).metadata.doneCount, 1);

  const names = [];
  for await (const { name } of jobs.list({ done: true })) names.push(name);
  assert.ok(names.includes(job.name));
  assert.equal((await jobs.cancel(job)).metadata.state, "succeeded");
  await jobs.delete(job);
  await assert.rejects(jobs.get(job), { reason: "JOB_NOT_FOUND" });
});

test("a job that is always lost is submitted three times in all", async (t) => {
  const { relay, client } = await relayed(t);
  const answer = (job) => (response) => response.end(JSON.stringify({ name: "jobs/lost", ...job }));
  const error = { code: "UNAVAILABLE", reason: "JOB_LOST", message: "its worker died" };
  relay.faults = Array(4)
    .fill([answer({ done: false }), answer({ done: true, error })])
    .flat();
  await assert.rejects(client.jobs.result(await client.jobs.fullProve(INPUT, ...NAMES)), error);
  assert.equal(relay.seen.filter((line) => line.includes(":fullProve")).length, 3);
});
