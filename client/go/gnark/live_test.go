// These tests need the service that PROOFMILL_SERVER, PROOFMILL_SOCKET and perhaps PROOFMILL_TOKEN describe.
// With -short, they keep to BN254.
package gnark_test

import (
	"bytes"
	"errors"
	"os"
	"testing"

	"github.com/consensys/gnark-crypto/ecc"
	"github.com/consensys/gnark/backend"
	"github.com/consensys/gnark/backend/witness"
	"github.com/consensys/gnark/constraint"
	"github.com/consensys/gnark/frontend"
	"github.com/consensys/gnark/logger"

	"proofmill"
	"proofmill/gnark/internal/systems"
)

var address, socket = os.Getenv("PROOFMILL_SERVER"), "unix:" + os.Getenv("PROOFMILL_SOCKET")

func init() { logger.Disable() }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func errorOf[T any](_ T, err error) error { return err }

func connect(t *testing.T, address string) *proofmill.Client {
	client := must(proofmill.New(address, proofmill.Options{Token: os.Getenv("PROOFMILL_TOKEN")}))
	t.Cleanup(func() { client.Close() })
	return client
}

func refused(t *testing.T, err error, reason string) {
	t.Helper()
	var failure *proofmill.Error
	if !errors.As(err, &failure) || failure.Reason != reason {
		t.Errorf("%#v came where %s was expected", err, reason)
	}
}

func serialized(object systems.Object) []byte {
	var buffer bytes.Buffer
	must(object.WriteTo(&buffer))
	return buffer.Bytes()
}

// setting is a proof system on a curve.
type setting struct {
	systems.System
	curve ecc.ID
}

func inBothSystems(t *testing.T, test func(*testing.T, setting)) { onCurves(t, test, ecc.BN254) }

func everywhere(t *testing.T, test func(*testing.T, setting)) {
	if testing.Short() {
		inBothSystems(t, test)
	} else {
		onCurves(t, test, ecc.BN254, ecc.BLS12_381, ecc.BLS12_377)
	}
}

func onCurves(t *testing.T, test func(*testing.T, setting), curves ...ecc.ID) {
	for _, system := range systems.Both {
		for _, curve := range curves {
			t.Run(system.Name+"/"+curve.String(), func(t *testing.T) { test(t, setting{system, curve}) })
		}
	}
}

func (s setting) compile(circuit frontend.Circuit) constraint.ConstraintSystem {
	return must(frontend.Compile(s.curve.ScalarField(), s.Builder, circuit))
}

func (s setting) witness(assignment frontend.Circuit) witness.Witness {
	return must(frontend.NewWitness(assignment, s.curve.ScalarField()))
}

// fixture is a circuit with its keys.
type fixture struct {
	setting
	ccs    constraint.ConstraintSystem
	pk, vk systems.Object
}

func (s setting) setUp(circuit frontend.Circuit) fixture {
	ccs := s.compile(circuit)
	pk, vk, err := s.Setup(ccs)
	return must(fixture{s, ccs, pk, vk}, err)
}

func (f fixture) upload(t *testing.T, address string) systems.Key {
	t.Helper()
	key, err := f.Upload(t.Context(), connect(t, address), f.ccs, f.pk, f.vk)
	if err != nil {
		t.Fatal(err)
	}
	return key
}

// prove returns a proof that gnark accepts, with the verifying key from its own setup.
func (f fixture) prove(t *testing.T, key systems.Key, assignment frontend.Circuit, chosen ...options) systems.Object {
	t.Helper()
	var both options
	for _, each := range chosen {
		both = options{append(both.prover, each.prover...), append(both.verifier, each.verifier...)}
	}
	full := f.witness(assignment)
	proof, err := key.Prove(t.Context(), full, both.prover...)
	if err == nil {
		err = f.Verify(proof, f.vk, must(full.Public()), both.verifier...)
	}
	if err != nil {
		t.Fatal(err)
	}
	return proof
}

// options are a prover's, with those that its verifier then needs.
type options struct {
	prover   []backend.ProverOption
	verifier []backend.VerifierOption
}

func forProver(opts ...backend.ProverOption) options { return options{prover: opts} }

func pair(prover backend.ProverOption, verifier backend.VerifierOption) options {
	return options{[]backend.ProverOption{prover}, []backend.VerifierOption{verifier}}
}
