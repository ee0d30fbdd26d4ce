package proofmill

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"

	pb "proofmill/v1"
)

// Bases are points that the service has stored, and keeps tables for.
type Bases[P Point] struct {
	ID    string
	Count int
}

// Upload checks and stores bases. If the service has them, no bytes are sent.
func Upload[P Point](ctx context.Context, c *Client, points []P) (Bases[P], error) {
	_, group := named[P]()
	digest := sha256.New()
	digest.Write([]byte("proofmill bases " + group + " montgomery subgroup\n"))
	digest.Write(inPlace(points))
	known, err := Stored[P](ctx, c, fmt.Sprintf("sha256:%x", digest.Sum(nil)))
	if !errors.Is(err, ErrNotFound) {
		return known, err
	}
	var response pb.UploadBasesResponse
	request := func(operands []*pb.Operand) any {
		return &pb.UploadBasesRequest{Group: group, Content: operands[0], Placement: c.placement}
	}
	err = c.run(ctx, exchange{"Data/UploadBases", [][]byte{inPlace(points)}, nil, request, &response})
	return Bases[P]{response.Artifact.GetId(), len(points)}, err
}

// Stored finds bases by name or id.
func Stored[P Point](ctx context.Context, c *Client, reference string) (Bases[P], error) {
	var response pb.GetArtifactResponse
	request := func([]*pb.Operand) any { return &pb.GetArtifactRequest{Artifact: reference} }
	err := c.run(ctx, exchange{method: "Data/GetArtifact", request: request, response: &response})
	if _, group := named[P](); err == nil && response.Artifact.GetGroup() != group {
		err = invalid("TYPE_MISMATCH", "%s holds %s where %s is needed", reference, response.Artifact.GetGroup(), group)
	}
	return Bases[P]{response.Artifact.GetId(), int(response.Artifact.GetCount())}, err
}

// MultiExp sums scalars[i] times base i, over as many of the first bases as there are scalars.
func MultiExp[P Point, S Scalar](ctx context.Context, c *Client, bases Bases[P], scalars []S) (P, error) {
	curve, group := named[P]()
	if other, field := named[S](); other != curve {
		return one[P](nil, invalid("TYPE_MISMATCH", "scalars of %s do not multiply %s", field, group))
	}
	var response pb.MultiplyResponse
	request := func(operands []*pb.Operand) any {
		return &pb.MultiplyRequest{
			Group:          group,
			Bases:          &pb.Operand{Source: &pb.Operand_Artifact{Artifact: span(bases.ID, 0, len(scalars))}},
			Scalars:        &pb.Scalars{Values: operands[0]},
			ResultEncoding: pb.Encoding_ENCODING_MONTGOMERY,
			Placement:      c.placement,
		}
	}
	err := c.run(ctx, exchange{"Msm/Multiply", [][]byte{inPlace(scalars)}, []string{bases.ID}, request, &response})
	return one[P](response.Point, err)
}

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
	// Generator is the domain's.
	Generator S
	// Coset is nil, or the domain's FrMultiplicativeGen for what gnark-crypto calls OnCoset.
	Coset      *S
	Decimation Decimation
	Inverse    bool
}

// FFT transforms values in place. A failure leaves them as they were.
func FFT[S Scalar](ctx context.Context, c *Client, values []S, transform Transform[S]) error {
	_, field := named[S]()
	shape := &pb.NttShape{
		Root:              littleEndian(transform.Generator),
		BitReversedInput:  transform.Decimation == DIT,
		BitReversedOutput: transform.Decimation == DIF,
	}
	if transform.Coset != nil {
		shape.Coset = littleEndian(*transform.Coset)
	}
	request := func(operands []*pb.Operand) any {
		ntt := &pb.FieldOperation_Ntt{Values: operands[0], Shape: shape, Inverse: transform.Inverse}
		operation := &pb.FieldOperation{Kind: &pb.FieldOperation_Ntt_{Ntt: ntt}, Output: &pb.Output{Encoding: operands[0].Encoding}}
		return &pb.ComputeRequest{Field: field, Operations: []*pb.FieldOperation{operation}, Placement: c.placement}
	}
	return c.persist(ctx, func(ctx context.Context) error {
		var response pb.ComputeResponse
		if err := c.send(ctx, exchange{"FieldOps/Compute", [][]byte{inPlace(values)}, nil, request, &response}); err != nil {
			return err
		}
		if len(response.Outcomes) != 1 {
			return malformed()
		}
		if failure := response.Outcomes[0].GetError(); failure != nil {
			return fromItem(failure)
		}
		data, err := c.collect(ctx, response.Outcomes[0].GetResult(), len(inPlace(values)))
		if err != nil {
			return err
		}
		return fill(values, data)
	})
}

// Pair gives the product of the pairings, as gnark-crypto's Pair does: Pair[bn254.GT](ctx, client, g1, g2).
func Pair[T Target, P, Q Point](ctx context.Context, c *Client, g1 []P, g2 []Q) (T, error) {
	curve, _ := named[T]()
	_, first := named[P]()
	if _, second := named[Q](); first != curve+".g1" || second != curve+".g2" {
		return one[T](nil, invalid("TYPE_MISMATCH", "%s and %s do not pair on %s", first, second, curve))
	}
	var response pb.MultiplyPairingsResponse
	request := func(operands []*pb.Operand) any {
		pairs := &pb.Pairs{Curve: curve, G1: operands[0], G2: operands[1]}
		return &pb.MultiplyPairingsRequest{Pairs: pairs, ResultEncoding: operands[0].Encoding, Placement: c.placement}
	}
	err := c.run(ctx, exchange{"Pairing/MultiplyPairings", [][]byte{inPlace(g1), inPlace(g2)}, nil, request, &response})
	return one[T](response.Product, err)
}

func (c *Client) run(ctx context.Context, e exchange) error {
	return c.persist(ctx, func(ctx context.Context) error { return c.send(ctx, e) })
}
