/** A failure is why a call or a job failed, as the service words it. */
export interface Failure {
  /** This is the gRPC status, such as `INVALID_ARGUMENT`. */
  code: string;
  /** This is a stable word for programs, such as `MISSING_SIGNAL`. */
  reason: string;
  message: string;
  /** This is the call's id in the service's log. */
  requestId?: string | undefined;
  /** After this many seconds, trying again may help. */
  retryAfter?: number | undefined;
}

/** This is the error of every call that fails, whether in the service or in the client. */
export class ProofmillError extends Error implements Failure {
  override readonly name = "ProofmillError";
  readonly code: string;
  readonly reason: string;
  readonly requestId: string | undefined;
  readonly retryAfter: number | undefined;

  constructor(failure: Failure, cause?: unknown) {
    super(failure.message, cause === undefined ? {} : { cause });
    this.code = failure.code;
    this.reason = failure.reason;
    this.requestId = failure.requestId;
    this.retryAfter = failure.retryAfter;
  }
}

/** Returns the error for an argument that the client itself refuses. */
export function invalid(reason: string, message: string, cause?: unknown): ProofmillError {
  return new ProofmillError({ code: "INVALID_ARGUMENT", reason, message }, cause);
}

/** Says whether an error has one of these reasons. */
export function hasReason(error: unknown, ...reasons: string[]): error is ProofmillError {
  return error instanceof ProofmillError && reasons.includes(error.reason);
}

/** Returns the words of anything that was thrown. Node's errors of connection may have only a code. */
export function describe(thrown: unknown): string {
  const { message, code } = Object(thrown);
  return String(message || code || thrown);
}

/** Returns the error for a file that cannot be read. */
export function unreadable(location: string | URL, cause: unknown): ProofmillError {
  return invalid("UNREADABLE_FILE", `cannot read ${location}: ${describe(cause)}`, cause);
}
