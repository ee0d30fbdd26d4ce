// Package systems gives Groth16 and PLONK one face, for the tests and the benchmark.
package systems

import (
	"context"
	"io"

	"github.com/consensys/gnark/backend"
	gnarkgroth16 "github.com/consensys/gnark/backend/groth16"
	gnarkplonk "github.com/consensys/gnark/backend/plonk"
	"github.com/consensys/gnark/backend/witness"
	"github.com/consensys/gnark/constraint"
	"github.com/consensys/gnark/frontend"
	"github.com/consensys/gnark/frontend/cs/r1cs"
	"github.com/consensys/gnark/frontend/cs/scs"

	"proofmill"
	"proofmill/gnark/groth16"
	"proofmill/gnark/internal/keys"
	"proofmill/gnark/plonk"
)

// Object is a key or a proof of gnark's.
type Object = io.WriterTo

// Key is a stored key.
type Key struct {
	ID        string
	Verifying Object
	Prove     func(context.Context, witness.Witness, ...backend.ProverOption) (Object, error)
}

// System has the functions of a proof system, both gnark's and this module's.
type System struct {
	Name    string
	Builder frontend.NewBuilder
	// Setup is only for development, since this process knows its secrets.
	Setup        func(ccs constraint.ConstraintSystem) (pk, vk Object, err error)
	ProveLocally func(ccs constraint.ConstraintSystem, pk Object, full witness.Witness) (Object, error)
	Verify       func(proof, vk Object, public witness.Witness, opts ...backend.VerifierOption) error
	Upload       func(context.Context, *proofmill.Client, constraint.ConstraintSystem, Object, Object, ...keys.Option) (Key, error)
	Open         func(context.Context, *proofmill.Client, constraint.ConstraintSystem, string) (Key, error)
}

// These are the proof systems.
var (
	Groth16 = of("groth16", r1cs.NewBuilder, gnarkgroth16.Setup, gnarkgroth16.Prove, gnarkgroth16.Verify, groth16.Upload, groth16.Open)
	Plonk   = of("plonk", scs.NewBuilder, setUpPlonk, gnarkplonk.Prove, gnarkplonk.Verify, plonk.Upload, plonk.Open)
	Both    = []System{Groth16, Plonk}
)

func setUpPlonk(ccs constraint.ConstraintSystem) (gnarkplonk.ProvingKey, gnarkplonk.VerifyingKey, error) {
	powers, lagrange, err := newSRS(ccs)
	if err != nil {
		return nil, nil, err
	}
	return gnarkplonk.Setup(ccs, powers, lagrange)
}

// typedKey is the Key of groth16 or of plonk.
type typedKey[VK, Proof any] interface {
	ID() string
	VerifyingKey() VK
	Prove(context.Context, witness.Witness, ...backend.ProverOption) (Proof, error)
}

func of[PK, VK, Proof Object, K typedKey[VK, Proof]](
	name string,
	builder frontend.NewBuilder,
	setup func(constraint.ConstraintSystem) (PK, VK, error),
	prove func(constraint.ConstraintSystem, PK, witness.Witness, ...backend.ProverOption) (Proof, error),
	verify func(Proof, VK, witness.Witness, ...backend.VerifierOption) error,
	upload func(context.Context, *proofmill.Client, constraint.ConstraintSystem, PK, VK, ...keys.Option) (K, error),
	open func(context.Context, *proofmill.Client, constraint.ConstraintSystem, string) (K, error),
) System {
	untyped := func(key K, err error) (Key, error) {
		if err != nil {
			return Key{}, err
		}
		return Key{key.ID(), key.VerifyingKey(), func(ctx context.Context, full witness.Witness, opts ...backend.ProverOption) (Object, error) {
			return key.Prove(ctx, full, opts...)
		}}, nil
	}
	return System{
		Name:    name,
		Builder: builder,
		Setup:   func(ccs constraint.ConstraintSystem) (Object, Object, error) { return setup(ccs) },
		ProveLocally: func(ccs constraint.ConstraintSystem, pk Object, full witness.Witness) (Object, error) {
			return prove(ccs, pk.(PK), full)
		},
		Verify: func(proof, vk Object, public witness.Witness, opts ...backend.VerifierOption) error {
			return verify(proof.(Proof), vk.(VK), public, opts...)
		},
		Upload: func(
			ctx context.Context, c *proofmill.Client, ccs constraint.ConstraintSystem, pk, vk Object, options ...keys.Option,
		) (Key, error) {
			return untyped(upload(ctx, c, ccs, pk.(PK), vk.(VK), options...))
		},
		Open: func(ctx context.Context, c *proofmill.Client, ccs constraint.ConstraintSystem, nameOrID string) (Key, error) {
			return untyped(open(ctx, c, ccs, nameOrID))
		},
	}
}
