package gnark_test

import (
	"bytes"
	"crypto/rand"
	"slices"
	"testing"

	"github.com/consensys/gnark-crypto/ecc"
	gnarkgroth16 "github.com/consensys/gnark/backend/groth16"
	groth254 "github.com/consensys/gnark/backend/groth16/bn254"
	gnarkplonk "github.com/consensys/gnark/backend/plonk"
	"github.com/consensys/gnark/constraint"
	"github.com/consensys/gnark/frontend"

	"proofmill/gnark/groth16"
	"proofmill/gnark/internal/systems"
	"proofmill/gnark/plonk"
)

func TestAKeyIsOpenedWithoutItsFile(t *testing.T) {
	everywhere(t, func(t *testing.T, s setting) {
		f, client, name := s.setUp(&twoCommitments{}), connect(t, address), rand.Text()
		named := map[string]groth16.Option{"groth16": groth16.WithName(name), "plonk": plonk.WithName(name)}[s.Name]
		id := must(s.Upload(t.Context(), client, f.ccs, f.pk, f.vk, named)).ID
		for reference, ccs := range map[string]constraint.ConstraintSystem{name: s.compile(&twoCommitments{}), id: s.reread(f.ccs)} {
			key := must(s.Open(t.Context(), client, ccs, reference))
			if key.ID != id || !bytes.Equal(serialized(key.Verifying), serialized(f.vk)) {
				t.Errorf("%s is another key", reference)
			}
			f.prove(t, key, sixTimesSeven)
		}
	})
}

// reread returns a circuit as another process would read it from a file.
func (s setting) reread(ccs constraint.ConstraintSystem) constraint.ConstraintSystem {
	read := map[string]func(ecc.ID) constraint.ConstraintSystem{"groth16": gnarkgroth16.NewCS, "plonk": gnarkplonk.NewCS}[s.Name](s.curve)
	must(read.ReadFrom(bytes.NewReader(serialized(ccs))))
	return read
}

func TestOpenRefusesWhatIsNotTheCircuitsKey(t *testing.T) {
	inBothSystems(t, func(t *testing.T, s setting) {
		client, id := connect(t, address), s.setUp(&multiple{factor: 3}).upload(t, address).ID
		for _, other := range []constraint.ConstraintSystem{
			s.compile(&multiple{factor: 4}), s.compile(&lookup{}), setting{s.System, ecc.BLS12_377}.compile(&multiple{factor: 3}),
		} {
			refused(t, errorOf(s.Open(t.Context(), client, other, id)), "KEY_MISMATCH")
		}
		refused(t, errorOf(s.Open(t.Context(), client, s.compile(&lookup{}), "nothing")), "ARTIFACT_NOT_FOUND")
	})
}

func TestAStoredKeyIsNamedAndNotSentAgain(t *testing.T) {
	inBothSystems(t, func(t *testing.T, s setting) {
		f, name, relay := s.setUp(&lookup{}), rand.Text(), newRelay(t, nil)
		id := f.upload(t, address).ID
		again := must(s.Upload(t.Context(), connect(t, relay.address), f.ccs, f.pk, f.vk, groth16.WithName(name)))
		if again.ID != id || must(s.Open(t.Context(), connect(t, address), f.ccs, name)).ID != id || relay.count("UploadArtifact") > 0 {
			t.Errorf("the ids are %s and %s, after %v", id, again.ID, relay.methods)
		}
	})
}

func TestUploadRefusesTheKeyOfAnotherCircuit(t *testing.T) {
	inBothSystems(t, func(t *testing.T, s setting) {
		client := connect(t, address)
		for _, pair := range [][2]frontend.Circuit{
			{&lookup{}, &twoCommitments{}},
			{&secrets{}, &multiple{factor: 3}},
			{&product{swapped: false}, &product{swapped: true}},
		} {
			f := s.setUp(pair[0])
			refused(t, errorOf(s.Upload(t.Context(), client, s.compile(pair[1]), f.pk, f.vk)), "KEY_MISMATCH")
		}
	})
}

// product has the same sizes whether or not it swaps the roles of two wires.
type product struct {
	X, Y    frontend.Variable
	Z       frontend.Variable `gnark:",public"`
	swapped bool
}

func (c *product) Define(api frontend.API) error {
	factor, result := c.Y, c.Z
	if c.swapped {
		factor, result = result, factor
	}
	api.AssertIsEqual(api.Mul(c.X, factor), result)
	return nil
}

// Only PLONK's key commits to the coefficients.
func TestAKeyWithOtherCoefficientsGivesNoProof(t *testing.T) {
	inBothSystems(t, func(t *testing.T, s setting) {
		f := s.setUp(&multiple{factor: 3})
		key, err := s.Upload(t.Context(), connect(t, address), s.compile(&multiple{factor: 4}), f.pk, f.vk)
		if s.Name == "groth16" {
			_, err = must(key, err).Prove(t.Context(), s.witness(&multiple{X: 5, Y: 20}))
		}
		refused(t, err, "KEY_MISMATCH")
	})
}

func TestUploadRefusesPartsOfAnotherGroth16Setup(t *testing.T) {
	s, client := setting{systems.Groth16, ecc.BN254}, connect(t, address)
	f, other := s.setUp(&twoCommitments{}), s.setUp(&twoCommitments{})
	refused(t, errorOf(s.Upload(t.Context(), client, f.ccs, f.pk, other.vk)), "KEY_MISMATCH")
	theirs := other.pk.(*groth254.ProvingKey)
	for name, spoil := range map[string]func(*groth254.ProvingKey){
		"B":       func(pk *groth254.ProvingKey) { pk.G2.B = theirs.G2.B },
		"beta":    func(pk *groth254.ProvingKey) { pk.G1.Beta = theirs.G1.Beta },
		"short Z": func(pk *groth254.ProvingKey) { pk.G1.Z = pk.G1.Z[1:] },
		"sigma": func(pk *groth254.ProvingKey) {
			pk.CommitmentKeys = slices.Concat(pk.CommitmentKeys[:1], theirs.CommitmentKeys[1:])
		},
	} {
		t.Run(name, func(t *testing.T) {
			pk := *f.pk.(*groth254.ProvingKey)
			spoil(&pk)
			refused(t, errorOf(s.Upload(t.Context(), client, f.ccs, &pk, f.vk)), "KEY_MISMATCH")
		})
	}
}

func TestOtherCurvesAndSystemsAreRefused(t *testing.T) {
	inBothSystems(t, func(t *testing.T, s setting) {
		f, client := s.setUp(&secrets{}), connect(t, address)
		other := map[string]systems.System{"groth16": systems.Plonk, "plonk": systems.Groth16}[s.Name]
		upload := func(compiled setting) error {
			return errorOf(s.Upload(t.Context(), client, compiled.compile(&secrets{}), f.pk, f.vk))
		}
		refused(t, upload(setting{other, s.curve}), "TYPE_MISMATCH")
		refused(t, upload(setting{s.System, ecc.BLS12_381}), "TYPE_MISMATCH")
		refused(t, upload(setting{s.System, ecc.BW6_761}), "UNSUPPORTED_CURVE")
	})
	ccs := setting{systems.Groth16, ecc.BN254}.compile(&secrets{})
	refused(t, errorOf(groth16.Upload(t.Context(), connect(t, address), ccs, nil, nil)), "TYPE_MISMATCH")
}
