package plonk

import (
	"cmp"
	"hash"

	fiatshamir "github.com/consensys/gnark-crypto/fiat-shamir"

	"proofmill/gnark/internal/curve"
)

// transcript derives challenges from all that was said before them, as gnark's verifier will.
type transcript[S curve.Scalar] struct {
	inner *fiatshamir.Transcript
	// names are those of the challenges that are still to come.
	names []string
	err   error
}

func newTranscript[S curve.Scalar](function hash.Hash, names ...string) *transcript[S] {
	return &transcript[S]{inner: fiatshamir.NewTranscript(function, names...), names: names}
}

// bind makes the next challenge depend on values. Each is written by itself, which matters to a hash over a field.
func bind[S curve.Scalar, T curve.Value](t *transcript[S], values ...T) {
	for _, value := range values {
		t.err = cmp.Or(t.err, t.inner.Bind(t.names[0], curve.Marshal(value)))
	}
}

// challenge returns the next challenge, or the transcript's first error.
func (t *transcript[S]) challenge() (S, error) {
	digest, err := t.inner.ComputeChallenge(t.names[0])
	t.names, t.err = t.names[1:], cmp.Or(t.err, err)
	return curve.FromBytes[S](digest), t.err
}
