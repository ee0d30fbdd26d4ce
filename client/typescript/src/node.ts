/** This is the entry point for Node, which adds files, the environment and streaming to the web's platform. */

import { createHash } from "node:crypto";
import { createReadStream, readFileSync } from "node:fs";
import { access, constants, stat, writeFile } from "node:fs/promises";
import * as http from "node:http";
import * as https from "node:https";
import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { describe, invalid, unreadable } from "./errors.js";
import { type Content, type Outgoing, openUrl, type Platform, platform, type Reply, type Source } from "./platform.js";

export * from "./index.js";

const PIECE_BYTES = 1 << 20;
const KEEPALIVE_MILLISECONDS = 30_000;

/** Returns an environment variable, which may be `file:PATH` as for the service's own commands. */
function variable(name: string): string | undefined {
  const value = process.env[name] || undefined;
  if (!value?.startsWith("file:")) return value;
  try {
    return readFileSync(value.slice("file:".length), "utf8").trim();
  } catch (cause) {
    throw unreadable(value, cause);
  }
}

/** Makes a request without `fetch`, which gives up on a proof or an upload that takes over 300 s to be answered. */
async function send(url: URL, { method, headers, body, signal }: Outgoing): Promise<Reply> {
  const request = (url.protocol === "https:" ? https : http).request(url, { method, headers, signal });
  request.setSocketKeepAlive(true, KEEPALIVE_MILLISECONDS);
  try {
    const response = await new Promise<http.IncomingMessage>((resolve, reject) => {
      request.on("response", resolve).on("error", reject);
      if (!body) return void request.end();
      request.setHeader("content-length", body.size);
      pipeline(body.stream(), request).catch(reject);
    });
    const header = (name: string) => response.headers[name]?.toString();
    return { status: response.statusCode ?? 0, header, body: await buffer(response) };
  } finally {
    // The service may refuse a file before it has arrived.
    if (!request.writableEnded) request.destroy();
  }
}

async function open(location: string | URL, signal: AbortSignal): Promise<Source> {
  const isRemote = location instanceof URL ? location.protocol !== "file:" : /^https?:\/\//.test(location);
  if (isRemote) return openUrl(location, signal);
  try {
    await access(location, constants.R_OK);
    const file = await stat(location, { bigint: true });
    if (!file.isFile()) throw new Error("it is not a regular file");
    const size = Number(file.size);
    // A file that grows meanwhile must not overrun its Content-Length.
    const range = { end: Math.max(size - 1, 0), highWaterMark: PIECE_BYTES };
    const stream = () => createReadStream(location, range);
    return {
      version: [file.dev, file.ino, size, file.mtimeNs, file.ctimeNs].join(" "),
      read: async () => ({ size, stream }),
    };
  } catch (cause) {
    throw unreadable(location, cause);
  }
}

async function write(path: string, bytes: Uint8Array): Promise<void> {
  try {
    await writeFile(path, bytes);
  } catch (cause) {
    throw invalid("UNWRITABLE_FILE", `cannot write ${path}: ${describe(cause)}`, cause);
  }
}

async function sha256(line: string, content: Content, signal: AbortSignal): Promise<string> {
  const hash = createHash("sha256").update(line);
  for await (const piece of content.stream()) {
    signal.throwIfAborted();
    hash.update(piece);
  }
  return hash.digest("hex");
}

Object.assign(platform, { variable, send, open, write, sha256 } satisfies Platform);
