package plonk

import (
	"cmp"
	"context"
	"slices"

	"proofmill/gnark/internal/curve"
	"proofmill/internal/bridge"
	pb "proofmill/internal/v1"
)

// sparseColumn is a column that is zero but for some rows, which are in rising order.
type sparseColumn[S curve.Scalar] struct {
	rows   []uint32
	values []S
}

// set gives a row its value. That is quick for a row past all the others.
func (c *sparseColumn[S]) set(row uint32, value S) {
	if place, isSet := slices.BinarySearch(c.rows, row); isSet {
		c.values[place] = value
	} else {
		c.rows, c.values = slices.Insert(c.rows, place, row), slices.Insert(c.values, place, value)
	}
}

// operands returns what [sparseMessage] expects, in its order.
func (c *sparseColumn[S]) operands() [][]byte {
	return [][]byte{bridge.InPlace(c.rows), bridge.InPlace(c.values)}
}

func sparseMessage(operands []*pb.Operand) *pb.SparseColumn {
	return &pb.SparseColumn{Rows: operands[0], Values: operands[1]}
}

// commitColumn is the [circuit.Committer]. The column stays at the service for the first round.
func (p *prover[S, P, Q]) commitColumn(ctx context.Context, index int, values []S) (challenge S, err error) {
	column, err := blindedColumn(p.key.circuit, index, values)
	if err != nil {
		return challenge, err
	}
	var response pb.CommitColumnResponse
	err = p.request.Run(ctx, bridge.Call{
		Method:   "Plonk/CommitColumn",
		Operands: column.operands(),
		Uses:     []string{p.key.id},
		Message: func(operands []*pb.Operand) any {
			return &pb.CommitColumnRequest{Key: p.key.id, Column: sparseMessage(operands), Placement: p.placement}
		},
		Response: &response,
	})
	var d curve.Decoder
	commitment := curve.Decode[P](&d, response.Commitment)
	if err = cmp.Or(err, d.Err); err != nil {
		return challenge, err
	}
	challenge, err = curve.HashToScalar[S](p.config.HashToFieldFn, curve.Marshal(commitment))
	p.proof.Bsb22Commitments[index], p.columns[index], p.challenges[index] = commitment, response.Vector, challenge
	return challenge, err
}

// blindedColumn puts a commitment's values in their rows, and random ones in the two rows where gnark does: that of the
// challenge, and that of the last constraint. No gate reads the column there.
func blindedColumn[S curve.Scalar](c *gates, index int, values []S) (*sparseColumn[S], error) {
	commitment := c.commitments[index]
	column := &sparseColumn[S]{make([]uint32, len(values)), values}
	for i, constraint := range commitment.Committed {
		column.rows[i] = c.row(constraint)
	}
	for _, constraint := range []int{commitment.CommitmentIndex, c.ccs.GetNbConstraints() - 1} {
		blinding, err := curve.Random[S]()
		if err != nil {
			return nil, err
		}
		column.set(c.row(constraint), blinding)
	}
	return column, nil
}

// inputColumn returns what the verifier adds to the gates: the public inputs, and each commitment's challenge.
func inputColumn[S curve.Scalar](c *gates, public, challenges []S) *sparseColumn[S] {
	column := new(sparseColumn[S])
	for row, value := range public {
		column.set(uint32(row), value)
	}
	for j, commitment := range c.commitments {
		column.set(c.row(commitment.CommitmentIndex), challenges[j])
	}
	return column
}
