import { invalid, unreadable } from "./errors.js";

/** Content is bytes that can be read more than once, as a retry needs. */
export interface Content {
  size: number;
  stream(): AsyncIterable<Uint8Array>;
}

/** A source is a file that has been found, but not yet read. */
export interface Source {
  /** This names the file, and changes when the file does. Without it, only the bytes can tell. */
  version?: string | undefined;
  read(signal: AbortSignal): Promise<Content>;
}

/** This is one HTTP request. */
export interface Outgoing {
  method: string;
  headers: Record<string, string>;
  body: Content | undefined;
  signal: AbortSignal;
}

/** This is one whole HTTP response. */
export interface Reply {
  status: number;
  header(name: string): string | undefined;
  body: Uint8Array;
}

/** A platform is all that differs between browsers and Node. */
export interface Platform {
  /** Returns an environment variable. */
  variable(name: string): string | undefined;
  /** Makes one request, and follows no redirect. */
  send(url: URL, request: Outgoing): Promise<Reply>;
  /** Finds the file that a string or a URL names. */
  open(location: string | URL, signal: AbortSignal): Promise<Source>;
  /** Writes a file. */
  write(path: string, bytes: Uint8Array): Promise<void>;
  /** Returns the SHA-256, in hex, of a line and the content after it. */
  sha256(line: string, content: Content, signal: AbortSignal): Promise<string>;
}

/** This is the platform in use. It is the web's, unless Node's entry point has replaced its members. */
export const platform: Platform = {
  variable: () => undefined,

  async send(url, { body, ...request }) {
    try {
      // Only Node has content other than a Blob.
      const response = await fetch(url, { ...request, body: (body as Blob | undefined) ?? null, redirect: "error" });
      const header = (name: string) => response.headers.get(name) ?? undefined;
      return { status: response.status, header, body: new Uint8Array(await response.arrayBuffer()) };
    } catch (cause) {
      // A browser does not tell a page which of these it was.
      const origin = globalThis.location?.origin ?? "this origin";
      throw new Error(`it is down, or its PROOFMILL_HTTP_ORIGINS does not list ${origin}`, { cause });
    }
  },

  open: openUrl,

  async write(path) {
    throw invalid("UNWRITABLE_FILE", `a browser cannot write ${path}; pass {type: "mem"}`);
  },

  async sha256(line, content) {
    if (!crypto.subtle) {
      throw invalid("UNREADABLE_FILE", "only a page on https or localhost can hash a file; pass stored(NAME)");
    }
    const bytes = await new Blob([line, content as Blob]).arrayBuffer();
    return hex(new Uint8Array(await crypto.subtle.digest("SHA-256", bytes)));
  },
};

/** Finds a file on the web. It is downloaded only if its bytes are needed. */
export async function openUrl(url: string | URL, signal: AbortSignal): Promise<Source> {
  const ask = async (method: string, signal: AbortSignal) => {
    const response = await fetch(url, { method, signal, cache: "no-cache" });
    if (!response.ok) throw new Error(`HTTP status ${response.status}`);
    return response;
  };
  // A presigned URL refuses HEAD, and so has no version.
  const head = await ask("HEAD", signal).catch(() => undefined);
  const [tag, modified, size] = ["etag", "last-modified", "content-length"].map((name) => head?.headers.get(name));
  let downloaded: Blob | undefined;
  return {
    version: tag || modified ? [head?.url, tag, modified, size].join(" ") : undefined,
    async read(signal) {
      try {
        downloaded ??= await (await ask("GET", signal)).blob();
        return downloaded;
      } catch (cause) {
        throw unreadable(url, cause);
      }
    },
  };
}

/** Returns 128 random bits, in hex. */
export function randomId(): string {
  return hex(crypto.getRandomValues(new Uint8Array(16)));
}

function hex(bytes: Uint8Array): string {
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}
