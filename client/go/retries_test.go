package proofmill_test

import (
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/consensys/gnark-crypto/ecc/bn254/fr"
	"github.com/consensys/gnark-crypto/ecc/bn254/fr/fft"

	"proofmill"
)

// tests/integration/test_clients.py keeps this service's queue full until it has refused a second try.
func TestAFullQueueIsWaitedOut(t *testing.T) {
	full := variable(t, "FULL_SERVER")
	values, domain := scalars[fr.Element](8), fft.NewDomain(8)
	described := proofmill.Transform[fr.Element]{Generator: domain.Generator, Decimation: proofmill.DIF}
	expected := slices.Clone(values)
	domain.FFT(expected, fft.DIF)

	err := proofmill.FFT(t.Context(), connect(t, full, proofmill.Options{RetryFor: -1}), values, described)
	if refused(t, err, "OVERLOADED", proofmill.ErrResourceExhausted).RetryAfter <= 0 {
		t.Error("the refusal has no delay")
	}

	patient := connect(t, full, proofmill.Options{RetryFor: 5 * time.Minute})
	var callers sync.WaitGroup
	for range 4 {
		callers.Add(1)
		go func() {
			defer callers.Done()
			ours := slices.Clone(values)
			if err := proofmill.FFT(t.Context(), patient, ours, described); err != nil || !slices.Equal(ours, expected) {
				t.Errorf("a patient call gave %v", err)
			}
		}()
	}
	callers.Wait()
}
