package gnark_test

import (
	"bytes"
	"crypto/sha256"
	"crypto/sha512"
	"errors"
	"fmt"
	"math/big"
	"sync"
	"testing"

	"github.com/consensys/gnark-crypto/ecc"
	"github.com/consensys/gnark/backend"
	"github.com/consensys/gnark/backend/solidity"
	cs254 "github.com/consensys/gnark/constraint/bn254"
	"github.com/consensys/gnark/constraint/solver"
	"github.com/consensys/gnark/frontend"

	"proofmill/gnark/internal/systems"
)

func TestGnarkAcceptsTheProofs(t *testing.T) {
	everywhere(t, func(t *testing.T, s setting) {
		for name, each := range map[string]struct{ circuit, assignment frontend.Circuit }{
			"hash":              {&preimage{}, somePreimage(s.curve)},
			"lookup":            {&lookup{}, lookupOf(11)},
			"two commitments":   {&twoCommitments{}, sixTimesSeven},
			"no public input":   {&secrets{}, &secrets{3, 27}},
			"single constraint": {&multiple{factor: 3}, &multiple{X: 5, Y: 15}},
			"all zeros":         {&multiple{factor: 3}, &multiple{X: 0, Y: 0}},
		} {
			t.Run(name, func(t *testing.T) {
				f := s.setUp(each.circuit)
				key := f.upload(t, address)
				if bytes.Equal(serialized(f.prove(t, key, each.assignment)), serialized(f.prove(t, key, each.assignment))) {
					t.Error("two proofs have the same blinding")
				}
			})
		}
	})
}

func TestTheProversOptionsApply(t *testing.T) {
	everywhere(t, func(t *testing.T, s setting) {
		f := s.setUp(&twoCommitments{})
		key, public := f.upload(t, address), must(s.witness(sixTimesSeven).Public())
		f.prove(t, key, sixTimesSeven, forProver(backend.WithStatisticalZeroKnowledge()))
		for name, chosen := range otherHashes(s) {
			t.Run(name, func(t *testing.T) {
				if s.Verify(f.prove(t, key, sixTimesSeven, chosen), f.vk, public) == nil {
					t.Error("the proof is also valid with the default hashes")
				}
			})
		}
	})
}

func otherHashes(s setting) map[string]options {
	all := map[string]options{
		"short hash to field": pair(
			backend.WithProverHashToFieldFunction(sha256.New224()), backend.WithVerifierHashToFieldFunction(sha256.New224())),
		"long hash to field": pair(
			backend.WithProverHashToFieldFunction(sha512.New()), backend.WithVerifierHashToFieldFunction(sha512.New())),
	}
	if s.Name == "groth16" {
		all["Solidity"] = pair(
			solidity.WithProverTargetSolidityVerifier(backend.GROTH16), solidity.WithVerifierTargetSolidityVerifier(backend.GROTH16))
	} else {
		all["challenge"] = pair(
			backend.WithProverChallengeHashFunction(sha512.New()), backend.WithVerifierChallengeHashFunction(sha512.New()))
		all["folding"] = pair(
			backend.WithProverKZGFoldingHashFunction(sha512.New()), backend.WithVerifierKZGFoldingHashFunction(sha512.New()))
	}
	return all
}

// halved needs a hint that only the solver's options supply.
type halved struct {
	X frontend.Variable `gnark:",public"`
}

func halve(_ *big.Int, inputs, outputs []*big.Int) error {
	outputs[0].Rsh(inputs[0], 1)
	return nil
}

func (c *halved) Define(api frontend.API) error {
	api.AssertIsEqual(api.Mul(must(api.NewHint(halve, 1, c.X))[0], 2), c.X)
	return nil
}

func TestTheSolversOptionsApply(t *testing.T) {
	inBothSystems(t, func(t *testing.T, s setting) {
		f := s.setUp(&halved{})
		key := f.upload(t, address)
		if errorOf(key.Prove(t.Context(), s.witness(&halved{10}))) == nil {
			t.Error("there is a proof without the hint")
		}
		f.prove(t, key, &halved{10}, forProver(backend.WithSolverOptions(solver.WithHints(halve))))
	})
}

func TestAWrongWitnessGivesGnarksError(t *testing.T) {
	inBothSystems(t, func(t *testing.T, s setting) {
		f := s.setUp(&twoCommitments{})
		key, wrong := f.upload(t, address), s.witness(&twoCommitments{6, 7, 43})
		var ours, gnarks *cs254.UnsatisfiedConstraintError
		err := errorOf(key.Prove(t.Context(), wrong))
		if !errors.As(err, &ours) || !errors.As(errorOf(s.ProveLocally(f.ccs, f.pk, wrong)), &gnarks) || ours.CID != gnarks.CID {
			t.Errorf("the error is %v, and gnark's is %v", err, gnarks)
		}
		short := must(wrong.Public())
		if ours, gnarks := errorOf(key.Prove(t.Context(), short)), errorOf(f.ccs.Solve(short)); ours == nil || ours.Error() != gnarks.Error() {
			t.Errorf("the error is %v, and gnark's is %v", ours, gnarks)
		}
		refused(t, errorOf(key.Prove(t.Context(), setting{s.System, ecc.BLS12_381}.witness(sixTimesSeven))), "TYPE_MISMATCH")
		refused(t, errorOf(key.Prove(t.Context(), nil)), "TYPE_MISMATCH")
		f.prove(t, key, sixTimesSeven)
	})
}

// The table of a lookup is what concurrent solvers would share, even those of two keys.
func TestGoroutinesShareACircuit(t *testing.T) {
	inBothSystems(t, func(t *testing.T, s setting) {
		f := s.setUp(&lookup{})
		keys := []systems.Key{f.upload(t, address), f.upload(t, address)}
		var callers sync.WaitGroup
		for root := range 8 {
			callers.Add(1)
			go func() {
				defer callers.Done()
				t.Run(fmt.Sprint(root), func(t *testing.T) { f.prove(t, keys[root%len(keys)], lookupOf(root)) })
			}()
		}
		callers.Wait()
	})
}

// wide has many wires and few constraints, so its setup is quick.
type wide struct {
	Sum frontend.Variable `gnark:",public"`
}

const wideWires, wideStride = 1 << 15, 1 << 10

func count(_ *big.Int, _, outputs []*big.Int) error {
	for i, output := range outputs {
		output.SetInt64(int64(i))
	}
	return nil
}

func (c *wide) Define(api frontend.API) error {
	wires, sum := must(api.NewHint(count, wideWires)), frontend.Variable(0)
	for i := 0; i < wideWires; i += wideStride {
		sum = api.Add(sum, wires[i])
	}
	api.AssertIsEqual(sum, c.Sum)
	return nil
}

func TestALongKeyAndWitnessTravelAsBulkData(t *testing.T) {
	const terms = wideWires / wideStride
	f := setting{systems.Groth16, ecc.BN254}.setUp(&wide{})
	withHint := forProver(backend.WithSolverOptions(solver.WithHints(count)))
	for _, address := range []string{address, socket} {
		f.prove(t, f.upload(t, address), &wide{wideStride * terms * (terms - 1) / 2}, withHint)
	}
}
