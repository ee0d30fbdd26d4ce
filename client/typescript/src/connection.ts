import { sleep } from "./cancellation.js";
import { describe, type Failure, invalid, ProofmillError } from "./errors.js";
import { type Content, platform, type Reply } from "./platform.js";

/** These options say where the service is, and how patient the client is with it. */
export interface ClientOptions {
  /** This is the service's HTTP address. Without it, Node reads `PROOFMILL_URL` and `PROOFMILL_TOKEN`. */
  url?: string | URL | undefined;
  /** This is the bearer token, if the service has tokens. */
  token?: string | undefined;
  /** This allows a token to travel by plain HTTP beyond loopback. */
  insecure?: boolean | undefined;
  /** This is the timeout, in milliseconds, of a call that sets none. By default there is no limit. */
  timeout?: number | undefined;
  /** The pauses between the tries of one request add up to at most this many milliseconds: by default, a minute. */
  retryFor?: number | undefined;
}

/** This is a request to a route. */
export interface Call {
  method: "GET" | "POST" | "DELETE";
  /** This is the path below /v1/. */
  path: string;
  query?: Record<string, string>;
  headers?: Record<string, string>;
  body?: Content;
}

const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;
const TOKEN = /^[\w.~+/=-]+$/;
const FIRST_PAUSE = 100;
const LONGEST_PAUSE = 5_000;
// A service that has never answered is more likely misnamed than restarting.
const FIRST_CONTACT_PATIENCE = 2_000;

/** A connection sends requests to one service, and tries again where that may help. */
export class Connection {
  readonly #base: URL;
  readonly #headers: Record<string, string>;
  readonly #retryFor: number;
  #hasAnswered = false;

  constructor({ url, token, insecure, retryFor = 60_000 }: ClientOptions) {
    this.#base = baseOf(url ?? platform.variable("PROOFMILL_URL"));
    // The environment's token is only for the environment's service.
    if (url === undefined) token ??= platform.variable("PROOFMILL_TOKEN");
    token = token?.trim();
    if (token && !TOKEN.test(token)) {
      throw invalid("MALFORMED_TOKEN", "a token has only letters, digits and ._~+/=-");
    }
    if (token && !insecure && this.#base.protocol === "http:" && !LOOPBACK.test(this.#base.hostname)) {
      const advice = "use https, or set insecure: true";
      throw invalid("INSECURE_TOKEN", `a token would travel to ${this.#base.host} in the clear; ${advice}`);
    }
    this.#headers = token ? { authorization: `Bearer ${token}` } : {};
    this.#retryFor = retryFor;
  }

  /** Makes a request whose answer is JSON. */
  async json<T>(call: Call, signal: AbortSignal): Promise<T> {
    const answer = parse(await this.bytes(call, signal));
    if (answer !== undefined) return answer as T;
    const message = `the answer of ${this.#base.origin} is not JSON; is it a Proofmill service?`;
    throw new ProofmillError({ code: "INTERNAL", reason: "MALFORMED_RESPONSE", message });
  }

  /** Makes a request whose answer is a file. */
  async bytes(call: Call, signal: AbortSignal): Promise<Uint8Array> {
    let paused = 0;
    for (let backoff = FIRST_PAUSE; ; backoff = Math.min(2 * backoff, LONGEST_PAUSE)) {
      signal.throwIfAborted();
      const outcome = await this.#try(call, signal);
      if (!(outcome instanceof ProofmillError)) return outcome;

      // Jitter keeps clients that were refused together from coming back together.
      const pause = Math.max(1000 * (outcome.retryAfter ?? 0), (backoff * (1 + Math.random())) / 2);
      const patience = Math.min(this.#retryFor, this.#hasAnswered ? Infinity : FIRST_CONTACT_PATIENCE);
      const mayHelp = outcome.code === "UNAVAILABLE" || outcome.retryAfter !== undefined;
      paused += pause;
      if (!mayHelp || paused > patience) throw outcome;
      await sleep(pause, signal);
    }
  }

  async #try({ method, path, query, headers, body }: Call, signal: AbortSignal): Promise<Uint8Array | ProofmillError> {
    const url = new URL(this.#base.href + path);
    url.search = new URLSearchParams(query).toString();
    try {
      const reply = await platform.send(url, { method, headers: { ...this.#headers, ...headers }, body, signal });
      this.#hasAnswered = true;
      return reply.status < 300 ? reply.body : new ProofmillError(failureOf(reply));
    } catch (cause) {
      const message = `the service at ${url.origin} cannot be reached: ${describe(cause)}`;
      return new ProofmillError({ code: "UNAVAILABLE", reason: "UNAVAILABLE", message }, cause);
    }
  }
}

function baseOf(address: string | URL | undefined): URL {
  if (!address) throw invalid("INVALID_SETTING", "no service is named; call configure({url}), or set PROOFMILL_URL");
  const isPath = String(address).startsWith("/") && globalThis.location;
  const text = isPath ? globalThis.location.origin + address : String(address);
  if (!/^https?:\/\//i.test(text) || !URL.canParse(text)) {
    throw invalid("INVALID_SETTING", "the service's url must be like https://HOST:PORT");
  }
  const { origin, pathname } = new URL(text);
  return new URL(`${origin}${pathname.replace(/\/$/, "")}/v1/`);
}

/** Reads a refusal, which may be a proxy's instead of the service's. */
function failureOf({ status, header, body }: Reply): Failure {
  const seconds = Number.parseFloat(header("retry-after") ?? "");
  const hints = { requestId: header("x-request-id"), retryAfter: Number.isNaN(seconds) ? undefined : seconds };
  const { error } = Object(parse(body));
  if (error?.reason) return { ...hints, ...error };
  const message = `the answer has HTTP status ${status}, and is not from a Proofmill service`;
  const isDown = status === 502 || status === 503;
  return {
    ...hints,
    message,
    code: isDown ? "UNAVAILABLE" : "INTERNAL",
    reason: isDown ? "UNAVAILABLE" : "MALFORMED_RESPONSE",
  };
}

function parse(body: Uint8Array): unknown {
  try {
    return JSON.parse(new TextDecoder().decode(body));
  } catch {
    return undefined;
  }
}
