package plonk

import (
	"github.com/consensys/gnark-crypto/ecc"
	"github.com/consensys/gnark/constraint"

	"proofmill/gnark/internal/circuit"
	"proofmill/gnark/internal/failure"
	"proofmill/gnark/internal/packing"
)

// gates is a circuit that was compiled for PLONK. Its rows are the public inputs, then the constraints, then padding.
type gates struct {
	ccs         constraint.SparseR1CS[constraint.U64]
	scheme      scheme
	commitments constraint.PlonkCommitments
	// public is the number of public inputs, and size that of all rows.
	public, size int
}

func newGates(ccs constraint.ConstraintSystem) (*gates, error) {
	scheme, err := circuit.Choose(schemes, ccs)
	if err != nil {
		return nil, err
	}
	system, hasGates := ccs.(constraint.SparseR1CS[constraint.U64])
	commitments, isOurs := ccs.GetCommitments().(constraint.PlonkCommitments)
	if !hasGates || !isOurs {
		return nil, failure.Invalid("TYPE_MISMATCH", "PLONK needs a circuit that was compiled with scs.NewBuilder")
	}
	public := ccs.GetNbPublicVariables()
	return &gates{system, scheme, commitments, public, int(ecc.NextPowerOfTwo(uint64(public + ccs.GetNbConstraints())))}, nil
}

// row returns the row of a constraint.
func (c *gates) row(constraint int) uint32 { return uint32(c.public + constraint) }

// challengeConstraints returns, for each commitment, the constraint that takes its hash.
func (c *gates) challengeConstraints() []uint64 {
	constraints := make([]uint64, len(c.commitments))
	for j, commitment := range c.commitments {
		constraints[j] = uint64(commitment.CommitmentIndex)
	}
	return constraints
}

func (c *gates) digest() circuit.Digest {
	return circuit.DigestOf("plonk", c.ccs, func(w *packing.Writer) {
		rows := c.ccs.GetSparseR1CIterator()
		for _, g := range circuit.Rows(rows.Next) {
			w.Counts(int(g.XA), int(g.XB), int(g.XC), int(g.QL), int(g.QR), int(g.QM), int(g.QO), int(g.QC))
		}
		for _, commitment := range c.commitments {
			w.Counts(commitment.CommitmentIndex)
			w.List(commitment.Committed)
		}
	})
}
