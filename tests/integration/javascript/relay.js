import { once } from "node:events";
import { createServer, request } from "node:http";

/**
 * Starts a proxy before the service, until the test ends. It notes each request in `seen`, and lets the
 * next of its `faults`, if there is one, answer in the service's place.
 */
export async function startRelay(test) {
  const relay = {
    seen: [],
    faults: [],
    uploads: () => relay.seen.filter((line) => /^POST \/v1\/\w+$/.test(line)).sort(),
  };
  const server = createServer((incoming, outgoing) => {
    const { method, url, headers } = incoming;
    relay.seen.push(`${method} ${url}`);
    if (relay.faults.length) return relay.faults.shift()(outgoing);
    const onward = request(process.env.PROOFMILL_URL + url, { method, headers }, (answer) =>
      answer.pipe(outgoing.writeHead(answer.statusCode, answer.headers)),
    );
    incoming.pipe(onward.on("error", () => outgoing.destroy()));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  test.after(() => server.close().closeAllConnections());
  return Object.assign(relay, { url: `http://127.0.0.1:${server.address().port}` });
}
