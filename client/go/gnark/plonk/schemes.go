package plonk

import (
	"context"

	"github.com/consensys/gnark-crypto/ecc"
	bls12377 "github.com/consensys/gnark-crypto/ecc/bls12-377"
	fft12377 "github.com/consensys/gnark-crypto/ecc/bls12-377/fr/fft"
	bls12381 "github.com/consensys/gnark-crypto/ecc/bls12-381"
	fft12381 "github.com/consensys/gnark-crypto/ecc/bls12-381/fr/fft"
	"github.com/consensys/gnark-crypto/ecc/bn254"
	fft254 "github.com/consensys/gnark-crypto/ecc/bn254/fr/fft"
	"github.com/consensys/gnark/backend"
	gnark "github.com/consensys/gnark/backend/plonk"
	plonk12377 "github.com/consensys/gnark/backend/plonk/bls12-377"
	plonk12381 "github.com/consensys/gnark/backend/plonk/bls12-381"
	plonk254 "github.com/consensys/gnark/backend/plonk/bn254"
	"github.com/consensys/gnark/backend/witness"

	"proofmill/gnark/internal/curve"
	"proofmill/gnark/internal/mirror"
	"proofmill/internal/bridge"
)

// scheme is the work that depends on a curve's types.
type scheme interface {
	pack(*gates, gnark.ProvingKey, gnark.VerifyingKey) (bridge.Artifact, error)
	fetchVerifyingKey(context.Context, *Key) (gnark.VerifyingKey, error)
	prove(context.Context, *Key, bridge.Request, witness.Witness, backend.ProverConfig) (gnark.Proof, error)
}

var schemes = map[ecc.ID]scheme{
	ecc.BN254: on(curve.BN254,
		tracerOf(plonk254.NewTrace, fft254.NewDomain, fft254.WithoutPrecompute()), preparerOf(bn254.PrecomputeLines)),
	ecc.BLS12_381: on(curve.BLS12381,
		tracerOf(plonk12381.NewTrace, fft12381.NewDomain, fft12381.WithoutPrecompute()), preparerOf(bls12381.PrecomputeLines)),
	ecc.BLS12_377: on(curve.BLS12377,
		tracerOf(plonk12377.NewTrace, fft12377.NewDomain, fft12377.WithoutPrecompute()), preparerOf(bls12377.PrecomputeLines)),
}

// schemeOn is the [scheme] of one curve.
type schemeOn[S curve.Scalar, P, Q curve.Point] struct {
	curve.Curve[S, P, Q]
	newTrace tracer
	prepare  preparer[Q]
}

func on[S curve.Scalar, P, Q curve.Point](c curve.Curve[S, P, Q], newTrace tracer, prepare preparer[Q]) scheme {
	return schemeOn[S, P, Q]{c, newTrace, prepare}
}

// tracer returns gnark's Trace of a circuit, which has the key's columns, or nil if the circuit is of no type of gnark's.
type tracer func(*gates) any

func tracerOf[System, Domain, Trace, Option any](
	newTrace func(System, Domain) Trace, newDomain func(uint64, ...Option) Domain, withoutTwiddles Option,
) tracer {
	return func(c *gates) any {
		system, isGnarks := c.ccs.(System)
		if !isGnarks {
			return nil
		}
		return newTrace(system, newDomain(uint64(c.size), withoutTwiddles))
	}
}

// preparer gives a verifying key the lines of the Miller loop for its setup's points, which gnark's verifier expects.
type preparer[Q curve.Point] func(vk gnark.VerifyingKey, setup [2]Q) error

func preparerOf[Q curve.Point, Lines any](precompute func(Q) Lines) preparer[Q] {
	return func(vk gnark.VerifyingKey, setup [2]Q) error {
		var part struct{ Kzg struct{ Lines [2]Lines } }
		part.Kzg.Lines = [2]Lines{precompute(setup[0]), precompute(setup[1])}
		return mirror.Fill(vk, &part)
	}
}
