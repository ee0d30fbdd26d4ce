// Package groth16 makes gnark's Groth16 proofs on a Proofmill service, for BN254, BLS12-381 and BLS12-377.
//
// gnark's solver and its hints run here, and the service gets the value of every wire.
package groth16

import (
	"context"

	"github.com/consensys/gnark-crypto/ecc"
	"github.com/consensys/gnark/backend"
	gnark "github.com/consensys/gnark/backend/groth16"
	"github.com/consensys/gnark/backend/witness"
	"github.com/consensys/gnark/constraint"

	"proofmill"
	"proofmill/gnark/internal/curve"
	"proofmill/gnark/internal/keys"
	"proofmill/internal/bridge"
)

// Key is a proving key that a service has stored, together with its circuit. Goroutines may share it.
type Key struct {
	service   bridge.Service
	id        string
	circuit   *r1cs
	verifying gnark.VerifyingKey
}

// Option changes how [Upload] stores a key.
type Option = keys.Option

// WithName gives the key a name, by which [Open] finds it. It is an error if another artifact has that name.
func WithName(name string) Option { return keys.Named(name) }

// Upload checks that a key fits its circuit, and stores both. If the service has them, no bytes are sent.
// The result does not refer to pk.
func Upload(
	ctx context.Context, client *proofmill.Client, ccs constraint.ConstraintSystem,
	pk gnark.ProvingKey, vk gnark.VerifyingKey, options ...Option,
) (*Key, error) {
	circuit, err := newR1CS(ccs)
	if err != nil {
		return nil, err
	}
	artifact, err := circuit.scheme.pack(circuit, pk, vk)
	if err != nil {
		return nil, err
	}
	key := &Key{service: bridge.To(client), circuit: circuit, verifying: vk}
	if key.id, err = key.service.Store(ctx, keys.With(artifact, options)); err != nil {
		return nil, err
	}
	return key, nil
}

// Open finds a stored key by its name or id. It fails with KEY_MISMATCH unless ccs is the circuit that it came with.
func Open(ctx context.Context, client *proofmill.Client, ccs constraint.ConstraintSystem, nameOrID string) (*Key, error) {
	circuit, err := newR1CS(ccs)
	if err != nil {
		return nil, err
	}
	key := &Key{service: bridge.To(client), circuit: circuit}
	if key.id, err = key.service.Resolve(ctx, nameOrID); err != nil {
		return nil, err
	}
	if key.verifying, err = circuit.scheme.fetchVerifyingKey(ctx, key); err != nil {
		return nil, err
	}
	return key, nil
}

// ID returns the id of the key's artifact.
func (k *Key) ID() string { return k.id }

// VerifyingKey returns the key that the proofs are verified with. After [Open], it is the service's word.
func (k *Key) VerifyingKey() gnark.VerifyingKey { return k.verifying }

// Prove does what gnark's Prove does, and verifies the proof. An unsatisfied witness gives gnark's own error.
func (k *Key) Prove(ctx context.Context, fullWitness witness.Witness, opts ...backend.ProverOption) (gnark.Proof, error) {
	config, err := backend.NewProverConfig(opts...)
	if err != nil {
		return nil, err
	}
	return k.circuit.scheme.prove(ctx, k, fullWitness, config)
}

// scheme is the work that depends on a curve's types.
type scheme interface {
	pack(*r1cs, gnark.ProvingKey, gnark.VerifyingKey) (bridge.Artifact, error)
	fetchVerifyingKey(context.Context, *Key) (gnark.VerifyingKey, error)
	prove(context.Context, *Key, witness.Witness, backend.ProverConfig) (gnark.Proof, error)
}

// schemeOn is the [scheme] of one curve.
type schemeOn[S curve.Scalar, P, Q curve.Point] struct{ curve.Curve[S, P, Q] }

func on[S curve.Scalar, P, Q curve.Point](c curve.Curve[S, P, Q]) scheme { return schemeOn[S, P, Q]{c} }

var schemes = map[ecc.ID]scheme{
	ecc.BN254:     on(curve.BN254),
	ecc.BLS12_381: on(curve.BLS12381),
	ecc.BLS12_377: on(curve.BLS12377),
}
