package proofmill_test

import (
	"os"
	"testing"

	"github.com/consensys/gnark-crypto/ecc"
	"github.com/consensys/gnark-crypto/ecc/bn254"
	"github.com/consensys/gnark-crypto/ecc/bn254/fr"

	"proofmill"
)

func somePoints(count int) []bn254.G1Affine {
	_, _, generator, _ := bn254.Generators()
	return bn254.BatchScalarMultiplicationG1(&generator, scalars[fr.Element](count))
}

func TestThereAreAsManyScalarsAsBases(t *testing.T) {
	client := live(t)
	bases := must(proofmill.UploadBases(t.Context(), client, somePoints(16)))
	for _, count := range []int{0, 15, 17, 1 << 17} {
		_, err := proofmill.MultiExp(t.Context(), client, bases, make([]fr.Element, count))
		refused(t, err, "WRONG_LENGTH", proofmill.ErrInvalidInput)
	}
}

func TestASliceNamesFewerBases(t *testing.T) {
	client, points, weights := live(t), somePoints(16), scalars[fr.Element](5)
	bases := must(proofmill.UploadBases(t.Context(), client, points))
	part := must(must(bases.Slice(4, 12)).Slice(2, 7))
	expected := must(new(bn254.G1Affine).MultiExp(points[6:11], weights, ecc.MultiExpConfig{}))
	if part.Len() != 5 || part.ID() != bases.ID() || must(proofmill.MultiExp(t.Context(), client, part, weights)) != *expected {
		t.Errorf("%+v is not the points from 6 up to 11", part)
	}
	if sum := must(proofmill.MultiExp(t.Context(), client, must(bases.Slice(16, 16)), weights[:0])); !sum.IsInfinity() {
		t.Error("the sum of nothing is not infinity")
	}
	for _, bounds := range [][2]int{{-1, 2}, {3, 2}, {0, 6}} {
		refused(t, errorOf(part.Slice(bounds[0], bounds[1])), "RANGE_OUT_OF_BOUNDS", proofmill.ErrInvalidInput)
	}
}

func TestBasesAreNamedAndDeleted(t *testing.T) {
	ctx, client := t.Context(), live(t)
	first, second := must(proofmill.UploadBases(ctx, client, somePoints(2))), must(proofmill.UploadBases(ctx, client, somePoints(3)))
	if err := client.NameArtifact(ctx, first.ID(), "go", false); err != nil {
		t.Fatal(err)
	}
	refused(t, client.NameArtifact(ctx, second.ID(), "go", false), "NAME_TAKEN")
	if err := client.NameArtifact(ctx, second.ID(), "go", true); err != nil {
		t.Fatal(err)
	}
	if must(proofmill.StoredBases[bn254.G1Affine](ctx, client, "go")) != second {
		t.Error("the name did not move")
	}
	refused(t, errorOf(proofmill.StoredBases[bn254.G2Affine](ctx, client, "go")), "TYPE_MISMATCH")
	if err := client.DeleteArtifact(ctx, "go"); err != nil {
		t.Fatal(err)
	}
	refused(t, client.DeleteArtifact(ctx, second.ID()), "ARTIFACT_NOT_FOUND", proofmill.ErrNotFound)
}

func TestAUnixSocketNeedsNoTLS(t *testing.T) {
	must(proofmill.UploadBases(t.Context(), connect(t, "unix:"+os.Getenv("PROOFMILL_SOCKET"), options()), somePoints(4)))
}
