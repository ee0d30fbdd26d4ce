package groth16

// provingKey mirrors gnark's ProvingKey.
type provingKey[P, Q any] struct {
	Domain struct{ Cardinality uint64 }
	G1     struct {
		Alpha, Beta, Delta P
		// A and B leave out the wires that InfinityA and InfinityB mark. Z is in bit-reversed order.
		A, B, Z []P
		// K leaves out the wires that are public, are committed to, or take a commitment's hash.
		K []P
	}
	G2 struct {
		Beta, Delta Q
		B           []Q
	}
	InfinityA, InfinityB []bool
	CommitmentKeys       []struct{ Basis, BasisExpSigma []P }
}

// verifyingKey mirrors gnark's VerifyingKey.
type verifyingKey[P, Q any] struct {
	G1 struct {
		Alpha, Beta, Delta P
		K                  []P
	}
	G2                           struct{ Beta, Gamma, Delta Q }
	CommitmentKeys               []commitmentKey[Q]
	PublicAndCommitmentCommitted [][]int
}

// commitmentKey mirrors the VerifyingKey of a Pedersen commitment.
type commitmentKey[Q any] struct{ G, GSigmaNeg Q }

// clientParts lists what the service does not return of a verifying key, and the circuit does not tell.
func (vk *verifyingKey[P, Q]) clientParts() []any {
	return []any{&vk.G1.Beta, &vk.G1.Delta, vk.CommitmentKeys}
}

// proof mirrors gnark's Proof.
type proof[P, Q any] struct {
	Ar, Krs       P
	Bs            Q
	Commitments   []P
	CommitmentPok P
}

// solution mirrors gnark's R1CSSolution.
type solution[S any] struct{ W []S }
