import type { CallOptions } from "./cancellation.js";
import { hasReason, invalid } from "./errors.js";
import { type FileLike, isStored, type Stored } from "./files.js";
import { planFullProve, planProve } from "./plans.js";
import { calldata, type ProofLike, type Proved, parseClaim } from "./proofs.js";
import type { Plan, Service } from "./service.js";
import type { CircuitSignals, Numeric } from "./signals.js";

/** This is snarkjs's logger. Only `verify` uses it, to say why a proof is not valid. */
export interface Logger {
  error?(message: string): void;
}

/** These are a call's options, in the place of snarkjs's. Those of snarkjs, such as `singleThread`, are ignored. */
export type Options = CallOptions & { readonly [name: string]: unknown };

// The service refuses such a claim, where snarkjs calls it false.
const UNFIT = [
  "MALFORMED_FILE",
  "MALFORMED_POINT",
  "POINT_NOT_IN_SUBGROUP",
  "POINT_NOT_ON_CURVE",
  "VALUE_OUT_OF_RANGE",
  "WRONG_LENGTH",
];

/** Returns the functions of snarkjs's `groth16`, on a service. */
export function groth16On(service: () => Service) {
  async function proved(plan: Plan, options: Options | undefined): Promise<Proved> {
    const { proof, publicSignals } = await service().perform<Proved>(plan, options);
    return { proof, publicSignals };
  }

  return {
    /** Computes a circuit's witness, and proves it. The service sees the inputs. */
    async fullProve(
      input: CircuitSignals,
      wasm: FileLike | Stored,
      zkey: FileLike | Stored,
      _logger?: Logger | null,
      witnessOptions?: Options,
      proverOptions?: Options,
    ): Promise<Proved> {
      return proved(planFullProve(input, wasm, zkey), { ...witnessOptions, ...proverOptions });
    },

    /** Proves a witness, which is a .wtns file. The service sees the witness. */
    async prove(
      zkey: FileLike | Stored,
      witness: FileLike,
      _logger?: Logger | null,
      options?: Options,
    ): Promise<Proved> {
      return proved(planProve(zkey, witness), options);
    },

    /** Asks the service whether a proof is valid. The key is what verification_key.json parses to, or a stored key. */
    async verify(
      key: object,
      publicSignals: readonly Numeric[],
      proof: ProofLike,
      logger?: Logger | null,
      options?: Options,
    ): Promise<boolean> {
      if (!isStored(key) && !("IC" in Object(key))) {
        throw invalid("TYPE_MISMATCH", "the key must be what verification_key.json parses to, or stored(NAME)");
      }
      const claim = parseClaim(proof, publicSignals);
      const request = isStored(key)
        ? { path: `keys/${encodeURIComponent(key.name)}:verify`, body: json(claim) }
        : { path: "proofs:verify", body: json({ ...claim, verificationKey: key }) };
      const { valid, objection } = await service()
        .ask<{ valid: boolean; objection?: string }>({ method: "POST", ...request }, options)
        .catch((error) => {
          if (!hasReason(error, ...UNFIT)) throw error;
          return { valid: false, objection: error.message };
        });
      if (objection) logger?.error?.(objection);
      return valid === true;
    },

    /** Returns the arguments of a Solidity verifier's `verifyProof`. It needs no service. */
    async exportSolidityCallData(proof: ProofLike, publicSignals: readonly Numeric[]): Promise<string> {
      return calldata(parseClaim(proof, publicSignals));
    },
  };
}

function json(document: object): Blob {
  return new Blob([JSON.stringify(document, (_, value) => (typeof value === "bigint" ? value.toString() : value))]);
}
