package gnark_test

import (
	"math/big"

	"github.com/consensys/gnark-crypto/ecc"
	_ "github.com/consensys/gnark-crypto/ecc/bls12-377/fr/mimc"
	_ "github.com/consensys/gnark-crypto/ecc/bls12-381/fr/mimc"
	_ "github.com/consensys/gnark-crypto/ecc/bn254/fr/mimc"
	"github.com/consensys/gnark-crypto/hash"
	"github.com/consensys/gnark/frontend"
	"github.com/consensys/gnark/std/hash/mimc"
	"github.com/consensys/gnark/std/lookup/logderivlookup"
	"github.com/consensys/gnark/std/rangecheck"
)

// preimage knows a message with a given hash.
type preimage struct {
	Message frontend.Variable
	Digest  frontend.Variable `gnark:",public"`
}

func (c *preimage) Define(api frontend.API) error {
	function := must(mimc.NewMiMC(api))
	function.Write(c.Message)
	api.AssertIsEqual(function.Sum(), c.Digest)
	return nil
}

func somePreimage(curve ecc.ID) *preimage {
	function := map[ecc.ID]hash.Hash{
		ecc.BN254: hash.MIMC_BN254, ecc.BLS12_381: hash.MIMC_BLS12_381, ecc.BLS12_377: hash.MIMC_BLS12_377,
	}[curve].New()
	message := big.NewInt(35)
	must(function.Write(message.FillBytes(make([]byte, function.BlockSize()))))
	return &preimage{message, function.Sum(nil)}
}

// lookup knows the place of a square in a table, and that the square is short.
type lookup struct {
	Root   frontend.Variable
	Square frontend.Variable `gnark:",public"`
}

const lookupEntries = 16

func (c *lookup) Define(api frontend.API) error {
	squares := logderivlookup.New(api)
	for i := range lookupEntries {
		squares.Insert(i * i)
	}
	api.AssertIsEqual(squares.Lookup(c.Root)[0], c.Square)
	rangecheck.New(api).Check(c.Square, 8)
	return nil
}

func lookupOf(root int) *lookup { return &lookup{root, root * root} }

// twoCommitments commits to public and secret wires, and then also to the first commitment.
type twoCommitments struct {
	X, Y    frontend.Variable
	Product frontend.Variable `gnark:",public"`
}

func (c *twoCommitments) Define(api frontend.API) error {
	committer := api.(frontend.Committer)
	first := must(committer.Commit(c.X, c.Product))
	second := must(committer.Commit(c.Y, first, api.Mul(first, c.X)))
	api.AssertIsDifferent(first, second)
	api.AssertIsEqual(api.Mul(c.X, c.Y), c.Product)
	return nil
}

var sixTimesSeven = &twoCommitments{6, 7, 42}

// secrets has no public input.
type secrets struct{ X, Y frontend.Variable }

func (c *secrets) Define(api frontend.API) error {
	api.AssertIsEqual(api.Mul(c.X, c.X, c.X), c.Y)
	return nil
}

// multiple has a single constraint, Y = factor X.
type multiple struct {
	X      frontend.Variable
	Y      frontend.Variable `gnark:",public"`
	factor int
}

func (c *multiple) Define(api frontend.API) error {
	api.AssertIsEqual(api.Mul(c.X, c.factor), c.Y)
	return nil
}
