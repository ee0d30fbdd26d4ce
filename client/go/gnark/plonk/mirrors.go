package plonk

// provingKey mirrors gnark's ProvingKey.
type provingKey[P any] struct {
	Kzg, KzgLagrange struct{ G1 []P }
}

// verifyingKey mirrors gnark's VerifyingKey.
type verifyingKey[S, P, Q any] struct {
	Size, NbPublicVariables        uint64
	SizeInv, Generator, CosetShift S
	Kzg                            struct {
		G1 P
		G2 [2]Q
	}
	Ql, Qr, Qm, Qo, Qk          P
	S                           [3]P
	Qcp                         []P
	CommitmentConstraintIndexes []uint64
}

// commitments lists the commitment to each column, in the order of a packed key.
func (vk *verifyingKey[S, P, Q]) commitments() []*P {
	all := []*P{&vk.Ql, &vk.Qr, &vk.Qm, &vk.Qo, &vk.Qk, &vk.S[0], &vk.S[1], &vk.S[2]}
	for j := range vk.Qcp {
		all = append(all, &vk.Qcp[j])
	}
	return all
}

// clientParts lists what the service does not return of a verifying key, and the circuit does not tell.
func (vk *verifyingKey[S, P, Q]) clientParts() []any {
	return []any{&vk.SizeInv, &vk.Generator, &vk.CosetShift, &vk.Kzg}
}

// column is one of gnark-crypto's polynomials. In a trace, its "coefficients" are its values in the rows.
type column[S any] interface{ Coefficients() []S }

// trace mirrors gnark's Trace.
type trace[S any] struct {
	Ql, Qr, Qm, Qo, Qk, S1, S2, S3 column[S]
	Qcp                            []column[S]
}

// columns lists the columns in the order of a packed key.
func (t *trace[S]) columns() []column[S] {
	return append([]column[S]{t.Ql, t.Qr, t.Qm, t.Qo, t.Qk, t.S1, t.S2, t.S3}, t.Qcp...)
}

// proof mirrors gnark's Proof.
type proof[S, P any] struct {
	LRO, H           [3]P
	Z                P
	Bsb22Commitments []P
	BatchedProof     struct {
		H             P
		ClaimedValues []S
	}
	ZShiftedOpening struct {
		H            P
		ClaimedValue S
	}
}

// solution mirrors gnark's SparseR1CSSolution.
type solution[S any] struct{ L, R, O []S }
