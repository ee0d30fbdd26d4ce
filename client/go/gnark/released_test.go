// Every exported name, used as a caller may use it. This file must always compile: add to it, and change nothing.

package gnark_test

import (
	"context"

	"github.com/consensys/gnark/backend"
	gnarkgroth16 "github.com/consensys/gnark/backend/groth16"
	gnarkplonk "github.com/consensys/gnark/backend/plonk"
	"github.com/consensys/gnark/backend/witness"
	"github.com/consensys/gnark/constraint"

	"proofmill"
	"proofmill/gnark/groth16"
	"proofmill/gnark/plonk"
)

type releasedKey[VK, Proof any] interface {
	ID() string
	VerifyingKey() VK
	Prove(context.Context, witness.Witness, ...backend.ProverOption) (Proof, error)
}

func releasedSystem[PK, VK, Proof any, Key releasedKey[VK, Proof], Option any](
	upload func(context.Context, *proofmill.Client, constraint.ConstraintSystem, PK, VK, ...Option) (Key, error),
	open func(context.Context, *proofmill.Client, constraint.ConstraintSystem, string) (Key, error),
	withName func(string) Option,
) {
}

func releasedSystems() {
	releasedSystem[gnarkgroth16.ProvingKey, gnarkgroth16.VerifyingKey, gnarkgroth16.Proof, *groth16.Key, groth16.Option](
		groth16.Upload, groth16.Open, groth16.WithName)
	releasedSystem[gnarkplonk.ProvingKey, gnarkplonk.VerifyingKey, gnarkplonk.Proof, *plonk.Key, plonk.Option](
		plonk.Upload, plonk.Open, plonk.WithName)
}
