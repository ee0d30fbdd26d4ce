package proofmill

import (
	"context"

	pb "proofmill/internal/v1"
)

// Decimation is the order of a transform's input and output, named as in gnark-crypto.
type Decimation int

const (
	// Natural is in order on both sides.
	Natural Decimation = iota
	// DIT takes bit-reversed input.
	DIT
	// DIF gives bit-reversed output.
	DIF
)

// Transform describes an FFT.
type Transform[S Scalar] struct {
	// Generator is the root of unity that generates the domain.
	Generator S
	// Coset is nil, or the domain's FrMultiplicativeGen for what gnark-crypto calls OnCoset.
	Coset      *S
	Decimation Decimation
	Inverse    bool
}

// FFT transforms values in place. A failure leaves them as they were.
func FFT[S Scalar](ctx context.Context, c *Client, values []S, transform Transform[S]) error {
	_, field := named[S]()
	shape, output := transform.shape(), &pb.Output{Encoding: pb.Encoding_ENCODING_MONTGOMERY}
	var response pb.ComputeResponse
	return c.run(ctx, operation{
		method:   "FieldOps/Compute",
		operands: [][]byte{inPlace(values)},
		request: func(operands []*pb.Operand) any {
			ntt := &pb.FieldOperation_Ntt{Values: operands[0], Shape: shape, Inverse: transform.Inverse}
			step := &pb.FieldOperation{Kind: &pb.FieldOperation_Ntt_{Ntt: ntt}, Output: output}
			return &pb.ComputeRequest{Field: field, Operations: []*pb.FieldOperation{step}, Placement: c.placement}
		},
		response:    &response,
		itemFailure: func() error { return failureOfOnly(response.Outcomes) },
		output:      output,
		result:      func() *pb.Result { return response.Outcomes[0].GetResult() },
		target:      inPlace(values),
	})
}

func (t Transform[S]) shape() *pb.NttShape {
	shape := &pb.NttShape{
		Root:              littleEndian(t.Generator),
		BitReversedInput:  t.Decimation == DIT,
		BitReversedOutput: t.Decimation == DIF,
	}
	if t.Coset != nil {
		shape.Coset = littleEndian(*t.Coset)
	}
	return shape
}

func failureOfOnly(outcomes []*pb.FieldOutcome) error {
	if len(outcomes) != 1 {
		return malformed()
	}
	if failure := outcomes[0].GetError(); failure != nil {
		return fromItem(failure)
	}
	return nil
}
