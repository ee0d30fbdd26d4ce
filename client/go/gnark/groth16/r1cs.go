package groth16

import (
	"iter"

	"github.com/consensys/gnark-crypto/ecc"
	"github.com/consensys/gnark/constraint"

	"proofmill/gnark/internal/circuit"
	"proofmill/gnark/internal/failure"
	"proofmill/gnark/internal/packing"
)

// r1cs is a circuit that was compiled for Groth16.
type r1cs struct {
	ccs         constraint.R1CS[constraint.U64]
	scheme      scheme
	commitments constraint.Groth16Commitments
	// public and wires both count the constant 1.
	public, wires int
	// size is that of the domain.
	size int
}

func newR1CS(ccs constraint.ConstraintSystem) (*r1cs, error) {
	scheme, err := circuit.Choose(schemes, ccs)
	if err != nil {
		return nil, err
	}
	// One type of gnark's serves both proof systems, and only its commitments tell them apart.
	system, hasRows := ccs.(constraint.R1CS[constraint.U64])
	commitments, isOurs := ccs.GetCommitments().(constraint.Groth16Commitments)
	if !hasRows || !isOurs {
		return nil, failure.Invalid("TYPE_MISMATCH", "Groth16 needs a circuit that was compiled with r1cs.NewBuilder")
	}
	internal, secret, public := ccs.GetNbVariables()
	size := int(ecc.NextPowerOfTwo(uint64(ccs.GetNbConstraints())))
	return &r1cs{system, scheme, commitments, public, public + secret + internal, size}, nil
}

func (c *r1cs) rows() iter.Seq2[int, *constraint.R1C] {
	rows := c.ccs.GetR1CIterator()
	return circuit.Rows(rows.Next)
}

// inputs returns how many wires the verifier knows: the public ones, and the hash of each commitment.
func (c *r1cs) inputs() int { return c.public + len(c.commitments) }

// hashedInputs returns, for each commitment, the places among the verifier's inputs of what is hashed with it.
func (c *r1cs) hashedInputs() [][]int {
	return c.commitments.GetPublicAndCommitmentCommitted(c.commitments.CommitmentIndexes(), c.public)
}

// withoutK marks the wires that have no point in the proving key's K.
func (c *r1cs) withoutK() []bool {
	marks := make([]bool, c.wires)
	for wire := range c.public {
		marks[wire] = true
	}
	for _, commitment := range c.commitments {
		marks[commitment.CommitmentIndex] = true
		for _, wire := range commitment.PrivateCommitted {
			marks[wire] = true
		}
	}
	return marks
}

// arrange reorders what gnark has for each wire into the service's signals, whose public ones come first. It swaps the
// wires that take the commitments' hashes into place, since to shift the others would move the whole witness.
func arrange[T any](c *r1cs, values []T) {
	for j, commitment := range c.commitments {
		signal, wire := c.public+j, commitment.CommitmentIndex
		values[signal], values[wire] = values[wire], values[signal]
	}
}

func (c *r1cs) digest() circuit.Digest {
	return circuit.DigestOf("groth16", c.ccs, func(w *packing.Writer) {
		for _, row := range c.rows() {
			for _, side := range [...]constraint.LinearExpression{row.L, row.R, row.O} {
				w.Counts(len(side))
				packing.Values(w, side...)
			}
		}
		for _, commitment := range c.commitments {
			w.Counts(commitment.CommitmentIndex)
			w.List(commitment.PublicAndCommitmentCommitted)
			w.List(commitment.PrivateCommitted)
		}
	})
}
