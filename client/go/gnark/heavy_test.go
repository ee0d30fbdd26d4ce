//go:build heavy

// These circuits take minutes each, and their gadgets take long to compile.

package gnark_test

import (
	"crypto/rand"
	"math/big"
	"testing"

	"github.com/consensys/gnark-crypto/ecc"
	"github.com/consensys/gnark-crypto/ecc/secp256k1/ecdsa"
	gnarkgroth16 "github.com/consensys/gnark/backend/groth16"
	gnarkplonk "github.com/consensys/gnark/backend/plonk"
	"github.com/consensys/gnark/frontend"
	"github.com/consensys/gnark/std/algebra/emulated/sw_bn254"
	"github.com/consensys/gnark/std/algebra/emulated/sw_emulated"
	"github.com/consensys/gnark/std/math/emulated"
	ingroth16 "github.com/consensys/gnark/std/recursion/groth16"
	inplonk "github.com/consensys/gnark/std/recursion/plonk"
	inecdsa "github.com/consensys/gnark/std/signature/ecdsa"
	"github.com/consensys/gnark/test"

	"proofmill/gnark/internal/systems"
)

type (
	secpBase   = emulated.Secp256k1Fp
	secpScalar = emulated.Secp256k1Fr

	// The inner proofs are on BN254, whose arithmetic the outer circuit emulates.
	innerScalar = sw_bn254.ScalarField
	innerG1     = sw_bn254.G1Affine
	innerG2     = sw_bn254.G2Affine
	innerGT     = sw_bn254.GTEl
)

// signed knows an ECDSA signature on secp256k1.
type signed struct {
	Signature inecdsa.Signature[secpScalar]
	Digest    emulated.Element[secpScalar]            `gnark:",public"`
	Signer    inecdsa.PublicKey[secpBase, secpScalar] `gnark:",public"`
}

func (c *signed) Define(api frontend.API) error {
	c.Signer.Verify(api, sw_emulated.GetCurveParams[secpBase](), &c.Digest, &c.Signature)
	return nil
}

func someSignature() *signed {
	signer, digest := must(ecdsa.GenerateKey(rand.Reader)), []byte("a digest of thirty-two bytes....")
	var signature ecdsa.Signature
	must(signature.SetBytes(must(signer.Sign(digest, nil))))
	scalar := func(number []byte) emulated.Element[secpScalar] {
		return emulated.ValueOf[secpScalar](new(big.Int).SetBytes(number))
	}
	point := signer.PublicKey.A
	return &signed{
		Signature: inecdsa.Signature[secpScalar]{R: scalar(signature.R[:]), S: scalar(signature.S[:])},
		Digest:    scalar(ecdsa.HashToInt(digest).Bytes()),
		Signer:    inecdsa.PublicKey[secpBase, secpScalar]{X: emulated.ValueOf[secpBase](point.X), Y: emulated.ValueOf[secpBase](point.Y)},
	}
}

// checkHeavy proves one large circuit by way of each address, and frees the service of its key.
func checkHeavy(t *testing.T, s setting, circuit, assignment frontend.Circuit, addresses ...string) {
	f := s.setUp(circuit)
	t.Logf("%d constraints", f.ccs.GetNbConstraints())
	id := f.upload(t, address).ID
	for _, address := range addresses {
		f.prove(t, must(s.Open(t.Context(), connect(t, address), f.ccs, id)), assignment)
	}
	must(0, connect(t, address).DeleteArtifact(t.Context(), id))
}

func TestHeavySignature(t *testing.T) {
	everywhere(t, func(t *testing.T, s setting) { checkHeavy(t, s, &signed{}, someSignature(), address, socket) })
}

// groth16Verifier knows a Groth16 proof for a key that is fixed, which makes it gnark's smallest recursive verifier here.
type groth16Verifier struct {
	Proof  ingroth16.Proof[innerG1, innerG2]
	Inputs ingroth16.Witness[innerScalar]                    `gnark:",public"`
	key    ingroth16.VerifyingKey[innerG1, innerG2, innerGT] `gnark:"-"`
}

func (c *groth16Verifier) Define(api frontend.API) error {
	return must(ingroth16.NewVerifier[innerScalar, innerG1, innerG2, innerGT](api)).AssertProof(c.key, c.Proof, c.Inputs)
}

// plonkVerifier knows a PLONK proof for a key that is fixed.
type plonkVerifier struct {
	Proof  inplonk.Proof[innerScalar, innerG1, innerG2]
	Inputs inplonk.Witness[innerScalar]                        `gnark:",public"`
	key    inplonk.VerifyingKey[innerScalar, innerG1, innerG2] `gnark:"-"`
}

func (c *plonkVerifier) Define(api frontend.API) error {
	verifier := must(inplonk.NewVerifier[innerScalar, innerG1, innerG2, innerGT](api))
	return verifier.AssertProof(c.key, c.Proof, c.Inputs, inplonk.WithCompleteArithmetic())
}

// recursion is a circuit that verifies a proof which the service has made, with its witness.
type recursion struct{ circuit, assignment frontend.Circuit }

func ofGroth16(t *testing.T, outer ecc.ID, circuit, assignment frontend.Circuit) recursion {
	f := setting{systems.Groth16, ecc.BN254}.setUp(circuit)
	to, from := outer.ScalarField(), f.curve.ScalarField()
	hashes := pair(ingroth16.GetNativeProverOptions(to, from), ingroth16.GetNativeVerifierOptions(to, from))
	proof := f.prove(t, f.upload(t, address), assignment, hashes).(gnarkgroth16.Proof)
	return recursion{
		&groth16Verifier{
			Proof:  ingroth16.PlaceholderProof[innerG1, innerG2](f.ccs),
			Inputs: ingroth16.PlaceholderWitness[innerScalar](f.ccs),
			key:    must(ingroth16.ValueOfVerifyingKeyFixed[innerG1, innerG2, innerGT](f.vk.(gnarkgroth16.VerifyingKey))),
		},
		&groth16Verifier{
			Proof:  must(ingroth16.ValueOfProof[innerG1, innerG2](proof)),
			Inputs: must(ingroth16.ValueOfWitness[innerScalar](must(f.witness(assignment).Public()))),
		},
	}
}

func ofPlonk(t *testing.T, outer ecc.ID, circuit, assignment frontend.Circuit) recursion {
	f := plonkOnBN254.setUp(circuit)
	to, from := outer.ScalarField(), f.curve.ScalarField()
	hashes := pair(inplonk.GetNativeProverOptions(to, from), inplonk.GetNativeVerifierOptions(to, from))
	proof := f.prove(t, f.upload(t, address), assignment, hashes).(gnarkplonk.Proof)
	return recursion{
		&plonkVerifier{
			Proof:  inplonk.PlaceholderProof[innerScalar, innerG1, innerG2](f.ccs),
			Inputs: inplonk.PlaceholderWitness[innerScalar](f.ccs),
			key:    must(inplonk.ValueOfVerifyingKey[innerScalar, innerG1, innerG2](f.vk.(gnarkplonk.VerifyingKey))),
		},
		&plonkVerifier{
			Proof:  must(inplonk.ValueOfProof[innerScalar, innerG1, innerG2](proof)),
			Inputs: must(inplonk.ValueOfWitness[innerScalar](must(f.witness(assignment).Public()))),
		},
	}
}

func TestHeavyRecursiveVerifiersAcceptTheProofs(t *testing.T) {
	inBothSystems(t, func(t *testing.T, s setting) {
		recurse := ofGroth16
		if s.Name == "plonk" {
			recurse = ofPlonk
		}
		outer := recurse(t, s.curve, &lookup{}, lookupOf(11))
		if err := test.IsSolved(outer.circuit, outer.assignment, s.curve.ScalarField()); err != nil {
			t.Error(err)
		}
	})
}

func TestHeavyRecursiveVerifierIsProved(t *testing.T) {
	everywhere(t, func(t *testing.T, s setting) {
		outer := ofGroth16(t, s.curve, &multiple{factor: 3}, &multiple{X: 5, Y: 15})
		checkHeavy(t, s, outer.circuit, outer.assignment, address)
	})
}
