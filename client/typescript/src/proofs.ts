import { invalid } from "./errors.js";
import { integer, type Numeric } from "./signals.js";

/** This is snarkjs's proof.json. */
export interface Groth16Proof {
  pi_a: string[];
  pi_b: string[][];
  pi_c: string[];
  protocol: string;
  curve: string;
}

/** This is snarkjs's public.json. */
export type PublicSignals = string[];

/** This is a proof, with what it proves. */
export interface Proved {
  proof: Groth16Proof;
  publicSignals: PublicSignals;
}

/** These are the points of a proof, with their coordinates in any spelling. */
export interface ProofLike {
  pi_a: readonly Numeric[];
  pi_b: readonly (readonly Numeric[])[];
  pi_c: readonly Numeric[];
}

/** Returns a proof's points and its public signals as bigints. */
export function parseClaim(proof: ProofLike, publicSignals: readonly Numeric[]) {
  return {
    proof: {
      pi_a: integers(proof?.pi_a, "proof.pi_a"),
      pi_b: list(proof.pi_b, "proof.pi_b").map((pair, index) => integers(pair, `proof.pi_b[${index}]`)),
      pi_c: integers(proof.pi_c, "proof.pi_c"),
    },
    publicSignals: integers(publicSignals, "publicSignals"),
  };
}

/** Returns the arguments of a Solidity verifier's `verifyProof`. In brackets, the text is JSON. */
export function calldata({ proof, publicSignals }: ReturnType<typeof parseClaim>): string {
  const word = (value: bigint) => `"0x${value.toString(16).padStart(64, "0")}"`;
  const pair = (values: bigint[]) => `[${values.slice(0, 2).map(word).join(", ")}]`;
  // The EVM takes the imaginary half of a coordinate first.
  const b = proof.pi_b.slice(0, 2).map((halves) => pair([...halves].reverse()));
  return `${pair(proof.pi_a)},[${b.join(",")}],${pair(proof.pi_c)},[${publicSignals.map(word).join(",")}]`;
}

function integers(values: unknown, place: string): bigint[] {
  return Array.from(list(values, place), (value, index) => integer(value, `${place}[${index}]`));
}

function list(value: unknown, place: string): unknown[] {
  if (!Array.isArray(value)) throw invalid("TYPE_MISMATCH", `${place} is not an array; are the arguments in order?`);
  return value;
}
