// The client's blob functions are tested in this module, because it has go-ethereum's types and go-eth-kzg.
package main

import (
	"errors"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/consensys/gnark-crypto/ecc/bn254"
	goethkzg "github.com/crate-crypto/go-eth-kzg"
	"github.com/ethereum/go-ethereum/crypto/kzg4844"

	"proofmill"
)

func connect(t *testing.T) (*proofmill.Client, proofmill.BlobSetup) {
	client := must(proofmill.New(address, proofmill.Options{}))
	t.Cleanup(func() { client.Close() })
	return client, must(proofmill.UploadBlobSetup(t.Context(), client, must(os.ReadFile(setupPath))))
}

func randomBlob(seed byte) *goethkzg.Blob {
	var blob goethkzg.Blob
	rand.NewChaCha8([32]byte{seed}).Read(blob[:])
	for i := 0; i < len(blob); i += 32 {
		blob[i] &= 0x3f
	}
	return &blob
}

func errorOf[T any](_ T, err error) error { return err }

func refused(t *testing.T, err error, reason, field string, index int64) {
	t.Helper()
	var failure *proofmill.Error
	if !errors.As(err, &failure) || failure.Reason != reason || failure.Field != field || failure.Index != index {
		t.Errorf("%#v came where %s was expected, of %q at %d", err, reason, field, index)
	}
}

func TestASetupIsFoundByItsName(t *testing.T) {
	ctx := t.Context()
	client, setup := connect(t)
	if err := client.NameArtifact(ctx, setup.ID(), "mainnet", false); err != nil {
		t.Fatal(err)
	}
	if found := must(proofmill.StoredBlobSetup(ctx, client, "mainnet")); found != setup {
		t.Errorf("the name leads to %s", found.ID())
	}
	bases := must(proofmill.UploadBases(ctx, client, make([]bn254.G1Affine, 1)))
	refused(t, errorOf(proofmill.StoredBlobSetup(ctx, client, bases.ID())), "TYPE_MISMATCH", "", -1)
}

func TestEIP4844AgreesWithGoEthKZG(t *testing.T) {
	ctx, blob, z := t.Context(), randomBlob(1), kzg4844.Point{31: 7}
	client, setup := connect(t)
	commitment := must(peer().BlobToKZGCommitment(blob, 0))
	if must(proofmill.BlobToCommitment(ctx, client, setup, blob)) != commitment {
		t.Error("the commitments differ")
	}
	proof, y, err := proofmill.ComputeProof(ctx, client, setup, blob, z)
	if theirProof, theirY, _ := peer().ComputeKZGProof(blob, goethkzg.Scalar(z), 0); proof != theirProof || y != theirY {
		t.Errorf("the proofs at a point differ (%v)", err)
	}
	if !must(proofmill.VerifyProof(ctx, client, setup, commitment, z, y, proof)) ||
		must(proofmill.VerifyProof(ctx, client, setup, commitment, y, z, proof)) {
		t.Error("a proof at a point has the wrong verdict")
	}
	blobProof := must(peer().ComputeBlobKZGProof(blob, commitment, 0))
	if must(proofmill.ComputeBlobProof(ctx, client, setup, blob, commitment)) != blobProof {
		t.Error("the blob proofs differ")
	}
	if !must(proofmill.VerifyBlobProof(ctx, client, setup, blob, commitment, blobProof)) {
		t.Error("a right blob proof is rejected")
	}

	// These are too many to go inline.
	blobs := slices.Repeat([]goethkzg.Blob{*blob}, 25)
	commitments := slices.Repeat([]goethkzg.KZGCommitment{commitment}, 25)
	proofs := slices.Repeat([]goethkzg.KZGProof{blobProof}, 25)
	verify := func() (bool, error) {
		return proofmill.VerifyBlobProofBatch(ctx, client, setup, blobs, commitments, proofs)
	}
	if !must(verify()) {
		t.Error("a right batch is rejected")
	}
	if proofs[24] = proof; must(verify()) {
		t.Error("a batch with a wrong proof is accepted")
	}
	blobs[9][0] = 0xff
	refused(t, errorOf(verify()), "VALUE_OUT_OF_RANGE", "blobs", 9)
}

func TestEIP7594AgreesWithGoEthKZG(t *testing.T) {
	ctx, blob := t.Context(), randomBlob(2)
	client, setup := connect(t)
	theirCells, theirProofs, err := peer().ComputeCellsAndKZGProofs(blob, 0)
	if err != nil {
		t.Fatal(err)
	}
	cells, proofs, indices := make([]proofmill.Cell, 128), make([]proofmill.KZGProof, 128), make([]uint64, 128)
	for k := range cells {
		cells[k], proofs[k], indices[k] = *theirCells[k], theirProofs[k], uint64(k)
	}
	agree := func(ourCells []proofmill.Cell, ourProofs []proofmill.KZGProof, err error) {
		t.Helper()
		if !slices.Equal(ourCells, cells) || !slices.Equal(ourProofs, proofs) {
			t.Errorf("the cells or the proofs differ (%v)", err)
		}
	}
	agree(must(proofmill.ComputeCells(ctx, client, setup, blob)), proofs, nil)
	agree(proofmill.ComputeCellsAndProofs(ctx, client, setup, blob))
	agree(proofmill.RecoverCellsAndProofs(ctx, client, setup, indices[40:104], cells[40:104]))
	_, _, err = proofmill.RecoverCellsAndProofs(ctx, client, setup, indices[:64], cells)
	refused(t, err, "WRONG_LENGTH", "", -1)

	commitments := slices.Repeat([]goethkzg.KZGCommitment{must(peer().BlobToKZGCommitment(blob, 0))}, 128)
	verify := func() (bool, error) {
		return proofmill.VerifyCellProofBatch(ctx, client, setup, commitments, indices, cells, theirProofs[:])
	}
	if !must(verify()) {
		t.Error("right proofs are rejected")
	}
	if cells[5] = cells[6]; must(verify()) {
		t.Error("a wrong cell is accepted")
	}
	indices[77] = 128
	refused(t, errorOf(verify()), "VALUE_OUT_OF_RANGE", "indices", 77)
}

func TestABadBlobFailsAlone(t *testing.T) {
	client, setup := connect(t)
	blobs := []goethkzg.Blob{*randomBlob(3), {0xff}, *randomBlob(4)}
	results := must(proofmill.ProveBlobs(t.Context(), client, setup, blobs))
	refused(t, results[1].Err, "VALUE_OUT_OF_RANGE", "blobs", 1)
	for _, i := range []int{0, 2} {
		if results[i].Err != nil || results[i].Commitment != must(peer().BlobToKZGCommitment(&blobs[i], 0)) {
			t.Errorf("blob %d has the wrong commitment (%v)", i, results[i].Err)
		}
	}
}
