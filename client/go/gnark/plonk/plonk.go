// Package plonk makes gnark's PLONK proofs on a Proofmill service, for BN254, BLS12-381 and BLS12-377.
//
// gnark's solver, its hints and the transcript run here. The service gets the three wires, and keeps their polynomials
// on its device between the rounds.
package plonk

import (
	"context"

	"github.com/consensys/gnark/backend"
	gnark "github.com/consensys/gnark/backend/plonk"
	"github.com/consensys/gnark/backend/witness"
	"github.com/consensys/gnark/constraint"

	"proofmill"
	"proofmill/gnark/internal/failure"
	"proofmill/gnark/internal/keys"
	"proofmill/internal/bridge"
)

// maxAttempts is how often a proof is begun, if its worker keeps losing it.
const maxAttempts = 4

// Key is a proving key that a service has stored, together with its circuit. Goroutines may share it.
type Key struct {
	service   bridge.Service
	id        string
	circuit   *gates
	verifying gnark.VerifyingKey
}

// Option changes how [Upload] stores a key.
type Option = keys.Option

// WithName gives the key a name, by which [Open] finds it. It is an error if another artifact has that name.
func WithName(name string) Option { return keys.Named(name) }

// Upload stores a key with its circuit, once the service has checked the one against the other. If the service has
// them, no bytes are sent. The result does not refer to pk.
func Upload(
	ctx context.Context, client *proofmill.Client, ccs constraint.ConstraintSystem,
	pk gnark.ProvingKey, vk gnark.VerifyingKey, options ...Option,
) (*Key, error) {
	circuit, err := newGates(ccs)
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
	circuit, err := newGates(ccs)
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
// If the service loses the proof between two rounds, Prove begins again with fresh blinding, up to three times.
func (k *Key) Prove(ctx context.Context, fullWitness witness.Witness, opts ...backend.ProverOption) (gnark.Proof, error) {
	config, err := backend.NewProverConfig(opts...)
	if err != nil {
		return nil, err
	}
	request := k.service.Begin()
	for attempt := 1; ; attempt++ {
		proof, err := k.circuit.scheme.prove(ctx, k, request, fullWitness, config)
		if err == nil {
			request.Finish(ctx)
			return proof, nil
		}
		request.Abandon(ctx)
		// A round is out of order if it was sent again because its answer was lost.
		if attempt == maxAttempts || !failure.HasReason(err, "HANDLE_LOST", "HANDLE_NOT_FOUND", "ROUND_OUT_OF_ORDER") {
			return nil, failure.AfterSolving(err)
		}
	}
}
