import type { CallOptions } from "./cancellation.js";
import { type Failure, invalid, ProofmillError } from "./errors.js";
import type { FileLike, Stored } from "./files.js";
import { planFullProve, planProve } from "./plans.js";
import { randomId } from "./platform.js";
import type { Proved } from "./proofs.js";
import type { Plan, Service } from "./service.js";
import type { CircuitSignals } from "./signals.js";

/** This says how far a job has got. Its times are in RFC 3339. */
export interface JobMetadata {
  /** This is the RPC, such as `Circom/FullProve`. */
  method: string;
  state: "queued" | "running" | "succeeded" | "failed" | "cancelled";
  /** This is the number of its proofs, which is zero until it runs. */
  itemCount: number;
  witnessCount: number;
  doneCount: number;
  createTime: string;
  endTime?: string;
  /** At this time the service forgets the job. */
  expireTime?: string;
}

/** A job is a call that runs while its caller holds no connection. One that is done has an error or a response. */
export interface Job {
  name: string;
  done: boolean;
  metadata: JobMetadata;
  error?: Failure;
  /** This is the proof. A list of jobs leaves it out. */
  response?: Proved & { calldata: string };
}

/** These are the options of a submission. */
export interface SubmitOptions extends CallOptions {
  /** The same call with the same key gives the same job. By default the key is random. */
  idempotencyKey?: string | undefined;
}

/** These are the options of a wait. A timeout or an abort ends only the wait, and not the job. */
export interface WaitOptions extends CallOptions {
  /** This is called about once a second, and when the job is done. */
  onProgress?: ((metadata: JobMetadata) => void) | undefined;
}

interface Submission {
  send(signal: AbortSignal): Promise<Job>;
  resubmissions: number;
}

const MOST_RESUBMISSIONS = 2;
const IDEMPOTENCY_KEY = /^[ -~]{1,256}$/;

/** Returns the functions that submit and follow a service's jobs. They take a job, or its name. */
export function jobsOn(service: () => Service) {
  // The map is weak, so that a job's inputs are kept only as long as the caller keeps the job.
  const submissions = new WeakMap<Job, Submission>();

  function submit(plan: Plan, options: SubmitOptions = {}): Promise<Job> {
    const key = options.idempotencyKey ?? randomId();
    if (!IDEMPOTENCY_KEY.test(key)) {
      throw invalid("MALFORMED_REQUEST", "an idempotency key has 1 to 256 printable ASCII characters");
    }
    const current = service();
    const headers = { prefer: "respond-async", "idempotency-key": key };
    // A deleted artifact would fail the job only later, so the service is asked first.
    const send = async (signal: AbortSignal) =>
      current.connection.json<Job>({ ...(await current.prepare(plan, signal, true)), headers }, signal);
    return current.run(options, async (signal) => remember(await send(signal), { send, resubmissions: 0 }));
  }

  function remember(job: Job, submission: Submission | undefined): Job {
    if (submission) submissions.set(job, submission);
    return job;
  }

  function submissionOf(job: Job | string): Submission | undefined {
    return typeof job === "string" ? undefined : submissions.get(job);
  }

  async function wait(job: Job | string, options: WaitOptions = {}): Promise<Job> {
    const current = service();
    const submission = submissionOf(job);
    const call = {
      method: "POST",
      path: `${pathOf(job)}:wait`,
      query: options.onProgress ? { timeout: "1" } : {},
    } as const;
    return current.run(options, async (signal) => {
      for (;;) {
        let latest = await current.connection.json<Job>(call, signal);
        if (latest.error?.reason === "JOB_LOST" && submission && submission.resubmissions < MOST_RESUBMISSIONS) {
          submission.resubmissions++;
          latest = await submission.send(signal);
        }
        options.onProgress?.(latest.metadata);
        if (latest.done) return remember(latest, submission);
      }
    });
  }

  return {
    /** Submits `groth16.fullProve` as a job. */
    async fullProve(
      input: CircuitSignals,
      wasm: FileLike | Stored,
      zkey: FileLike | Stored,
      options?: SubmitOptions,
    ): Promise<Job> {
      return submit(planFullProve(input, wasm, zkey), options);
    },

    /** Submits `groth16.prove` as a job. */
    async prove(zkey: FileLike | Stored, witness: FileLike, options?: SubmitOptions): Promise<Job> {
      return submit(planProve(zkey, witness), options);
    },

    /** Returns a job as it is now. */
    async get(job: Job | string, options?: CallOptions): Promise<Job> {
      return remember(await service().ask({ method: "GET", path: pathOf(job) }, options), submissionOf(job));
    },

    /** Returns a job once it is done. If this client submitted it and it is lost, it is submitted again, up to twice. */
    wait,

    /** Waits for a job as `wait` does, and returns its proof or throws its error. */
    async result(job: Job | string, options?: WaitOptions): Promise<Proved> {
      const { name, error, response } = await wait(job, options);
      if (error) throw new ProofmillError(error);
      if (!response?.proof) throw invalid("TYPE_MISMATCH", `the outcome of ${name} is not one Groth16 proof`);
      return { proof: response.proof, publicSignals: response.publicSignals };
    },

    /** Lists the tenant's jobs, or only those that are or are not done. */
    async *list(options: CallOptions & { done?: boolean | undefined } = {}): AsyncGenerator<Job> {
      const query = { filter: options.done === undefined ? "" : `done=${options.done}`, pageToken: "" };
      do {
        const page = await service().ask<{ jobs: Job[]; nextPageToken: string }>(
          { method: "GET", path: "jobs", query },
          options,
        );
        yield* page.jobs;
        query.pageToken = page.nextPageToken;
      } while (query.pageToken);
    },

    /** Ends a job with `JOB_CANCELLED`, unless it is done. */
    async cancel(job: Job | string, options?: CallOptions): Promise<Job> {
      const submission = submissionOf(job);
      // One that was already lost stays so, and a wait must not revive it.
      if (submission) submission.resubmissions = MOST_RESUBMISSIONS;
      return service().ask({ method: "POST", path: `${pathOf(job)}:cancel` }, options);
    },

    /** Cancels a job, and has the service forget it. */
    async delete(job: Job | string, options?: CallOptions): Promise<void> {
      await service().ask({ method: "DELETE", path: pathOf(job) }, options);
    },
  };
}

function pathOf(job: Job | string): string {
  const name = typeof job === "string" ? job : job.name;
  return `jobs/${encodeURIComponent(name.replace(/^jobs\//, ""))}`;
}
