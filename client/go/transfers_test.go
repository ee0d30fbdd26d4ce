// The ways of bulk data. tests/integration/test_client_transfers.py runs some of these tests, and checks which they took.
package proofmill_test

import (
	"context"
	"math"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/consensys/gnark-crypto/ecc"
	"github.com/consensys/gnark-crypto/ecc/bn254"
	"github.com/consensys/gnark-crypto/ecc/bn254/fr"
	"github.com/consensys/gnark-crypto/ecc/bn254/fr/fft"

	"proofmill"
)

// checkFFT has the service transform values, once it has filled them. No two callers' are alike.
func checkFFT(t *testing.T, client *proofmill.Client, caller int, values []fr.Element) {
	for i := range values {
		values[i].SetUint64(uint64(i*i + caller))
	}
	expected, domain := slices.Clone(values), fft.NewDomain(uint64(len(values)))
	domain.FFT(expected, fft.DIF)
	described := proofmill.Transform[fr.Element]{Generator: domain.Generator, Decimation: proofmill.DIF}
	if err := proofmill.FFT(t.Context(), client, values, described); err != nil || !slices.Equal(values, expected) {
		t.Errorf("an FFT of %d values gave %v", len(values), err)
	}
}

func large() []fr.Element { return make([]fr.Element, streamedScalars) }

func share(t *testing.T, client *proofmill.Client, count int) *proofmill.Shared[fr.Element] {
	shared := must(proofmill.Share[fr.Element](t.Context(), client, count))
	t.Cleanup(func() {
		if err := shared.Close(); err != nil || shared.Values != nil || shared.IsShared() {
			t.Errorf("closing gave %v", err)
		}
	})
	return shared
}

func awaitLoss(shared *proofmill.Shared[fr.Element]) {
	for shared.IsShared() {
		time.Sleep(10 * time.Millisecond)
	}
}

func TestCallersShareAClient(t *testing.T) {
	for _, address := range []string{address, "unix:" + os.Getenv("PROOFMILL_SOCKET")} {
		client := connect(t, address, options())
		var callers sync.WaitGroup
		for caller := range 3 {
			callers.Add(1)
			go func() {
				defer callers.Done()
				checkFFT(t, client, 2*caller, large())
				checkFFT(t, client, 2*caller+1, large())
			}()
		}
		callers.Wait()
	}
}

func TestOddNumbersOfValuesAreSharedOrRefused(t *testing.T) {
	client := live(t)
	if len(share(t, client, 0).Values) != 0 {
		t.Error("there are values")
	}
	for count, reason := range map[int]string{-1: "VALUE_OUT_OF_RANGE", math.MaxInt: "VALUE_OUT_OF_RANGE", 1 << 45: "OUT_OF_MEMORY"} {
		refused(t, errorOf(proofmill.Share[fr.Element](t.Context(), client, count)), reason)
	}
}

func TestSharedValuesOutliveAFailureAndTheirClient(t *testing.T) {
	client := connect(t, "unix:"+os.Getenv("PROOFMILL_SOCKET"), options())
	shared := share(t, client, streamedScalars)
	shared.Values[5].SetOne()
	refused(t, proofmill.FFT(t.Context(), client, shared.Values, proofmill.Transform[fr.Element]{Generator: fr.One()}), "WRONG_ROOT")
	client.Close()
	awaitLoss(shared)
	if !shared.Values[5].IsOne() || !shared.Values[0].IsZero() {
		t.Error("the values have changed")
	}
}

func TestThreeLargeCallsAreExact(t *testing.T) {
	client := live(t)
	for caller := range 3 {
		checkFFT(t, client, caller, large())
	}
}

func TestSharedValuesAreExact(t *testing.T) {
	client, points := live(t), somePoints(16)
	values, weights := share(t, client, streamedScalars), share(t, client, 20)
	if values.IsShared() != (os.Getenv("SERVICE_IS_ELSEWHERE") == "") || !slices.Equal(weights.Values, make([]fr.Element, 20)) {
		t.Errorf("IsShared is %v, and the values begin as %v", values.IsShared(), weights.Values)
	}
	checkFFT(t, client, 0, values.Values)
	copy(weights.Values, scalars[fr.Element](20))
	sum := must(proofmill.MultiExp(t.Context(), client, must(proofmill.UploadBases(t.Context(), client, points)), weights.Values[3:19]))
	if sum != *must(new(bn254.G1Affine).MultiExp(points, weights.Values[3:19], ecc.MultiExpConfig{})) {
		t.Error("the MultiExp differs")
	}
}

func TestSharedMemoryOutlivesItsWorker(t *testing.T) {
	begun, client := variable(t, "SHARING_BEGUN"), live(t)
	shared := share(t, client, streamedScalars)
	checkFFT(t, client, 0, shared.Values)
	if err := os.WriteFile(begun, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	awaitLoss(shared)
	checkFFT(t, client, 1, shared.Values)
}

func TestASilentTransferEndsAtTheDeadline(t *testing.T) {
	variable(t, "PORT_GOES_SILENT")
	described := proofmill.Transform[fr.Element]{Generator: fft.NewDomain(streamedScalars).Generator}
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Second)
	defer cancel()
	refused(t, proofmill.FFT(ctx, live(t), large(), described), "DEADLINE_EXCEEDED", context.DeadlineExceeded)
}
