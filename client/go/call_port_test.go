// In these tests, tests/integration/test_client_calls.py answers gRPC itself: it grants every call, and offers a call port.
package proofmill_test

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/consensys/gnark-crypto/ecc/bn254"
	"github.com/consensys/gnark-crypto/ecc/bn254/fr"

	"proofmill"
)

// takesThePort makes a call that only a real service refuses.
func takesThePort(t *testing.T, client *proofmill.Client) bool {
	err := client.DeleteArtifact(t.Context(), "any")
	if err != nil {
		refused(t, err, "ARTIFACT_NOT_FOUND", proofmill.ErrNotFound)
	}
	return err != nil
}

func atThePort(t *testing.T, retryFor time.Duration) *proofmill.Client {
	settings := options()
	settings.RetryFor = retryFor
	client := connect(t, variable(t, "OFFERING_SERVER"), settings)
	for !takesThePort(t, client) {
	}
	return client
}

func TestCallsTakeThePort(t *testing.T) {
	client := atThePort(t, -1)
	var callers sync.WaitGroup
	for caller, count := range []int{8, 8, 8, 1 << 16} {
		callers.Add(1)
		go func() {
			defer callers.Done()
			checkFFT(t, client, caller, make([]fr.Element, count))
		}()
	}
	callers.Wait()
	points := make([]bn254.G1Affine, 2)
	points[1].X.SetOne()
	failure := refused(t, errorOf(proofmill.UploadBases(t.Context(), client, points)), "POINT_NOT_ON_CURVE", proofmill.ErrInvalidInput)
	if failure.Field != "points" || failure.Index != 1 || len(failure.Metadata["request_id"]) != 16 {
		t.Errorf("the error is %#v", failure)
	}
}

func TestAnIdleConnectionMayBeClosed(t *testing.T) {
	client := atThePort(t, -1)
	time.Sleep(3 * time.Second)
	if !takesThePort(t, client) {
		t.Error("the port was given up")
	}
}

func TestAPortThatFailsIsGivenUp(t *testing.T) {
	for client := atThePort(t, time.Minute); takesThePort(t, client); {
	}
}

func TestADeadlineEndsACallAtThePort(t *testing.T) {
	client := atThePort(t, -1)
	ctx, cancel := context.WithTimeout(t.Context(), 4*time.Second)
	defer cancel()
	refused(t, errorOf(proofmill.Pair[bn254.GT](ctx, client, make([]bn254.G1Affine, 4096), make([]bn254.G2Affine, 4096))), "DEADLINE_EXCEEDED", context.DeadlineExceeded)
}

func TestManyCallsAreExact(t *testing.T) {
	settings := options()
	settings.RetryFor = -1
	client := connect(t, address, settings)
	for caller := range 20 {
		checkFFT(t, client, caller, make([]fr.Element, 8))
	}
}
