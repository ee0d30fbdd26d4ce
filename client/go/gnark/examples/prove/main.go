// Command prove makes a Groth16 proof and a PLONK proof of one circuit, on the service that PROOFMILL_SERVER names.
package main

import (
	"cmp"
	"context"
	"fmt"
	"log"
	"os"

	"github.com/consensys/gnark-crypto/ecc"
	gnarkgroth16 "github.com/consensys/gnark/backend/groth16"
	gnarkplonk "github.com/consensys/gnark/backend/plonk"
	"github.com/consensys/gnark/frontend"
	"github.com/consensys/gnark/frontend/cs/r1cs"
	"github.com/consensys/gnark/frontend/cs/scs"
	"github.com/consensys/gnark/std/rangecheck"
	"github.com/consensys/gnark/test/unsafekzg"

	"proofmill"
	"proofmill/gnark/groth16"
	"proofmill/gnark/plonk"
)

// factors knows two bytes whose product is public.
type factors struct {
	A, B    frontend.Variable
	Product frontend.Variable `gnark:",public"`
}

func (c *factors) Define(api frontend.API) error {
	ranges := rangecheck.New(api)
	ranges.Check(c.A, 8)
	ranges.Check(c.B, 8)
	api.AssertIsEqual(api.Mul(c.A, c.B), c.Product)
	return nil
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func main() {
	ctx, field := context.Background(), ecc.BN254.ScalarField()
	client := must(proofmill.New(cmp.Or(os.Getenv("PROOFMILL_SERVER"), "127.0.0.1:50051"), proofmill.Options{}))
	defer client.Close()
	full := must(frontend.NewWitness(&factors{A: 13, B: 17, Product: 221}, field))
	public := must(full.Public())

	// Whoever makes a setup like these two can forge proofs. In production, the keys come from a ceremony.
	{
		ccs := must(frontend.Compile(field, r1cs.NewBuilder, &factors{}))
		pk, vk, err := gnarkgroth16.Setup(ccs)
		check(err)
		key := must(groth16.Upload(ctx, client, ccs, pk, vk))
		check(gnarkgroth16.Verify(must(key.Prove(ctx, full)), vk, public))
		fmt.Println("gnark accepts the Groth16 proof")
	}
	{
		ccs := must(frontend.Compile(field, scs.NewBuilder, &factors{}))
		powers, lagrange, err := unsafekzg.NewSRS(ccs)
		check(err)
		pk, vk, err := gnarkplonk.Setup(ccs, powers, lagrange)
		check(err)
		key := must(plonk.Upload(ctx, client, ccs, pk, vk))
		check(gnarkplonk.Verify(must(key.Prove(ctx, full)), vk, public))
		fmt.Println("gnark accepts the PLONK proof")
	}
}
