// tests/integration/test_clients.py sets up the service that each of these tests needs, and disrupts it.
package proofmill_test

import (
	"os"
	"sync"
	"testing"

	"github.com/consensys/gnark-crypto/ecc"
	"github.com/consensys/gnark-crypto/ecc/bn254"
	"github.com/consensys/gnark-crypto/ecc/bn254/fr"

	"proofmill"
)

// So many scalars fit neither a request nor a response.
const streamedScalars = 1 << 17

func variable(t *testing.T, name string) string {
	value := os.Getenv(name)
	if value == "" {
		t.Skipf("%s is not set", name)
	}
	return value
}

func TestAFirstCallIsTriedAgain(t *testing.T) {
	failing := variable(t, "FAILING_SERVER")
	refused(t, connect(t, failing, proofmill.Options{RetryFor: -1}).DeleteArtifact(t.Context(), "any"), "CANCELLED")
	if err := connect(t, failing, proofmill.Options{}).DeleteArtifact(t.Context(), "any"); err != nil {
		t.Error(err)
	}
}

func TestARollingRestartFailsNoCall(t *testing.T) {
	client := connect(t, variable(t, "ROLLING_SERVER"), proofmill.Options{})
	begun, done := variable(t, "ROLLING_BEGUN"), variable(t, "ROLLING_DONE")
	points, weights := somePoints(16), scalars[fr.Element](16)
	expected := *must(new(bn254.G1Affine).MultiExp(points, weights, ecc.MultiExpConfig{}))
	var callers sync.WaitGroup
	for _, count := range []int{8, 8, streamedScalars} {
		callers.Add(1)
		go func() {
			defer callers.Done()
			for !t.Failed() && errorOf(os.Stat(done)) != nil {
				checkFFT(t, client, 0, make([]fr.Element, count))
				bases := must(proofmill.UploadBases(t.Context(), client, points))
				if must(proofmill.MultiExp(t.Context(), client, bases, weights)) != expected {
					t.Error("a MultiExp is wrong")
				}
				if err := os.WriteFile(begun, nil, 0o600); err != nil {
					t.Error(err)
				}
			}
		}()
	}
	callers.Wait()
}

func TestASlowLinkIsNoSilence(t *testing.T) {
	client := connect(t, variable(t, "SLOW_SERVER"), proofmill.Options{Connections: 1, RetryFor: -1})
	checkFFT(t, client, 0, large())
}
