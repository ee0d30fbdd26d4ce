package proofmill_test

import (
	"slices"
	"testing"

	"github.com/consensys/gnark-crypto/ecc"
	bls12377 "github.com/consensys/gnark-crypto/ecc/bls12-377"
	fr12377 "github.com/consensys/gnark-crypto/ecc/bls12-377/fr"
	fft12377 "github.com/consensys/gnark-crypto/ecc/bls12-377/fr/fft"
	bls12381 "github.com/consensys/gnark-crypto/ecc/bls12-381"
	fr12381 "github.com/consensys/gnark-crypto/ecc/bls12-381/fr"
	fft12381 "github.com/consensys/gnark-crypto/ecc/bls12-381/fr/fft"
	bn254 "github.com/consensys/gnark-crypto/ecc/bn254"
	fr254 "github.com/consensys/gnark-crypto/ecc/bn254/fr"
	fft254 "github.com/consensys/gnark-crypto/ecc/bn254/fr/fft"

	"proofmill"
)

const size = 1 << 10

// scalars are full-width, the same in each run, and start with zero.
func scalars[S any, P interface {
	*S
	SetUint64(uint64) *S
	Inverse(*S) *S
}](count int) []S {
	values := make([]S, count)
	for i := range values {
		P(&values[i]).Inverse(P(&values[i]).SetUint64(uint64(i)))
	}
	return values
}

func multiExp[A proofmill.Point, S proofmill.Scalar, P interface {
	*A
	MultiExp([]A, []S, ecc.MultiExpConfig) (*A, error)
}](t *testing.T, points []A, weights []S) {
	client := live(t)
	bases := must(proofmill.UploadBases(t.Context(), client, points))
	if must(proofmill.MultiExp(t.Context(), client, bases, weights)) != *must(P(new(A)).MultiExp(points, weights, ecc.MultiExpConfig{})) {
		t.Errorf("the MultiExp of %T differs", points)
	}
	if must(proofmill.UploadBases(t.Context(), client, points)) != bases {
		t.Error("uploading again gave other bases")
	}
}

func transform[S proofmill.Scalar](t *testing.T, values []S, described proofmill.Transform[S], theirs func([]S)) {
	ours, expected := slices.Clone(values), slices.Clone(values)
	theirs(expected)
	if err := proofmill.FFT(t.Context(), live(t), ours, described); err != nil || !slices.Equal(ours, expected) {
		t.Errorf("the FFT %+v differs: %v", described, err)
	}
}

func TestBN254(t *testing.T) {
	_, _, g, h := bn254.Generators()
	values, domain := scalars[fr254.Element](size), fft254.NewDomain(size)
	g1, g2 := bn254.BatchScalarMultiplicationG1(&g, values), bn254.BatchScalarMultiplicationG2(&h, values)
	slices.Reverse(values)
	multiExp(t, g1, values)
	multiExp(t, g2, values)
	if must(proofmill.Pair[bn254.GT](t.Context(), live(t), g1, g2)) != must(bn254.Pair(g1, g2)) {
		t.Error("the pairing differs")
	}
	described := proofmill.Transform[fr254.Element]{Generator: domain.Generator, Decimation: proofmill.DIF}
	transform(t, values, described, func(a []fr254.Element) { domain.FFT(a, fft254.DIF) })
	described.Coset, described.Decimation, described.Inverse = &domain.FrMultiplicativeGen, proofmill.DIT, true
	transform(t, values, described, func(a []fr254.Element) { domain.FFTInverse(a, fft254.DIT, fft254.OnCoset()) })
}

func TestBLS12381(t *testing.T) {
	_, _, g, h := bls12381.Generators()
	values, domain := scalars[fr12381.Element](size), fft12381.NewDomain(size)
	g1, g2 := bls12381.BatchScalarMultiplicationG1(&g, values), bls12381.BatchScalarMultiplicationG2(&h, values)
	slices.Reverse(values)
	multiExp(t, g1, values)
	multiExp(t, g2, values)
	if must(proofmill.Pair[bls12381.GT](t.Context(), live(t), g1, g2)) != must(bls12381.Pair(g1, g2)) {
		t.Error("the pairing differs")
	}
	described := proofmill.Transform[fr12381.Element]{Generator: domain.Generator, Decimation: proofmill.DIF}
	transform(t, values, described, func(a []fr12381.Element) { domain.FFT(a, fft12381.DIF) })
	described.Coset, described.Decimation, described.Inverse = &domain.FrMultiplicativeGen, proofmill.DIT, true
	transform(t, values, described, func(a []fr12381.Element) { domain.FFTInverse(a, fft12381.DIT, fft12381.OnCoset()) })
}

func TestBLS12377(t *testing.T) {
	_, _, g, h := bls12377.Generators()
	values, domain := scalars[fr12377.Element](size), fft12377.NewDomain(size)
	g1, g2 := bls12377.BatchScalarMultiplicationG1(&g, values), bls12377.BatchScalarMultiplicationG2(&h, values)
	slices.Reverse(values)
	multiExp(t, g1, values)
	multiExp(t, g2, values)
	if must(proofmill.Pair[bls12377.GT](t.Context(), live(t), g1, g2)) != must(bls12377.Pair(g1, g2)) {
		t.Error("the pairing differs")
	}
	described := proofmill.Transform[fr12377.Element]{Generator: domain.Generator, Decimation: proofmill.DIF}
	transform(t, values, described, func(a []fr12377.Element) { domain.FFT(a, fft12377.DIF) })
	described.Coset, described.Decimation, described.Inverse = &domain.FrMultiplicativeGen, proofmill.DIT, true
	transform(t, values, described, func(a []fr12377.Element) { domain.FFTInverse(a, fft12377.DIT, fft12377.OnCoset()) })
}

func TestOperandsAndResultsStream(t *testing.T) {
	domain := fft254.NewDomain(1 << 18)
	described := proofmill.Transform[fr254.Element]{Generator: domain.Generator, Decimation: proofmill.DIF}
	transform(t, scalars[fr254.Element](1<<18), described, func(a []fr254.Element) { domain.FFT(a, fft254.DIF) })
}
