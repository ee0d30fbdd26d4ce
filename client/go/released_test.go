// Every exported name, used as a caller may use it. This file must always compile: add to it, and change nothing.

package proofmill_test

import (
	"context"
	"crypto/tls"
	"time"

	bls12377 "github.com/consensys/gnark-crypto/ecc/bls12-377"
	fr12377 "github.com/consensys/gnark-crypto/ecc/bls12-377/fr"
	bls12381 "github.com/consensys/gnark-crypto/ecc/bls12-381"
	fr12381 "github.com/consensys/gnark-crypto/ecc/bls12-381/fr"
	bn254 "github.com/consensys/gnark-crypto/ecc/bn254"
	fr254 "github.com/consensys/gnark-crypto/ecc/bn254/fr"
	"google.golang.org/grpc/codes"

	"proofmill"
)

func releasedClient(c *proofmill.Client, options proofmill.Options) {
	var (
		_ func(string, proofmill.Options) (*proofmill.Client, error) = proofmill.New
		_ func() error                                               = c.Close
		_ func(context.Context, string) error                        = c.DeleteArtifact
		_ func(context.Context, string, string, bool) error          = c.NameArtifact

		_ string        = options.Token
		_ *tls.Config   = options.TLS
		_ string        = options.Affinity
		_ string        = options.Device
		_ int           = options.Connections
		_ time.Duration = options.RetryFor
	)
}

func releasedErrors(e *proofmill.Error) []error {
	var (
		_ codes.Code        = e.Code
		_ string            = e.Reason
		_ string            = e.Message
		_ int64             = e.Index
		_ time.Duration     = e.RetryAfter
		_ map[string]string = e.Metadata
		_ string            = e.Field
		_ int64             = e.Item
	)
	return []error{
		e, e.Unwrap(), proofmill.ErrInvalidInput, proofmill.ErrNotFound, proofmill.ErrHandleLost,
		proofmill.ErrUnauthenticated, proofmill.ErrPermissionDenied, proofmill.ErrResourceExhausted,
		proofmill.ErrDeadlineExceeded, proofmill.ErrCancelled, proofmill.ErrUnavailable, proofmill.ErrInternal,
	}
}

func releasedMultiExp[P proofmill.Point, S proofmill.Scalar](bases proofmill.Bases[P]) {
	var (
		_ func(context.Context, *proofmill.Client, []P) (proofmill.Bases[P], error)    = proofmill.UploadBases[P]
		_ func(context.Context, *proofmill.Client, string) (proofmill.Bases[P], error) = proofmill.StoredBases[P]
		_ func(context.Context, *proofmill.Client, proofmill.Bases[P], []S) (P, error) = proofmill.MultiExp[P, S]

		_ func() string                              = bases.ID
		_ func() int                                 = bases.Len
		_ func(int, int) (proofmill.Bases[P], error) = bases.Slice
	)
}

func releasedFFT[S proofmill.Scalar](transform proofmill.Transform[S]) []proofmill.Decimation {
	var (
		_ func(context.Context, *proofmill.Client, []S, proofmill.Transform[S]) error = proofmill.FFT[S]

		_ S    = transform.Generator
		_ *S   = transform.Coset
		_ bool = transform.Inverse
	)
	return []proofmill.Decimation{transform.Decimation, proofmill.Natural, proofmill.DIT, proofmill.DIF}
}

func releasedCurve[T proofmill.Target, P, Q proofmill.Point, S proofmill.Scalar]() {
	var _ func(context.Context, *proofmill.Client, []P, []Q) (T, error) = proofmill.Pair[T, P, Q]
}

var (
	_ = releasedCurve[bn254.GT, bn254.G1Affine, bn254.G2Affine, fr254.Element]
	_ = releasedCurve[bls12381.GT, bls12381.G1Affine, bls12381.G2Affine, fr12381.Element]
	_ = releasedCurve[bls12377.GT, bls12377.G1Affine, bls12377.G2Affine, fr12377.Element]
)

func releasedBlobs[B ~[131072]byte, L ~[2048]byte, C, P ~[48]byte](result proofmill.BlobProofs) {
	type (
		ctx    = context.Context
		client = *proofmill.Client
		setup  = proofmill.BlobSetup
	)
	var (
		_ func(ctx, client, []byte) (setup, error) = proofmill.UploadBlobSetup
		_ func(ctx, client, string) (setup, error) = proofmill.StoredBlobSetup
		_ func(setup) string                       = setup.ID

		_ func(ctx, client, setup, *B) ([48]byte, error)                                 = proofmill.BlobToCommitment[B]
		_ func(ctx, client, setup, *B, [32]byte) ([48]byte, [32]byte, error)             = proofmill.ComputeProof[B]
		_ func(ctx, client, setup, *B, [48]byte) ([48]byte, error)                       = proofmill.ComputeBlobProof[B]
		_ func(ctx, client, setup, [48]byte, [32]byte, [32]byte, [48]byte) (bool, error) = proofmill.VerifyProof
		_ func(ctx, client, setup, *B, [48]byte, [48]byte) (bool, error)                 = proofmill.VerifyBlobProof[B]
		_ func(ctx, client, setup, []B, []C, []P) (bool, error)                          = proofmill.VerifyBlobProofBatch[B, C, P]

		_ func(ctx, client, setup, []B) ([]proofmill.BlobProofs, error)             = proofmill.ProveBlobs[B]
		_ func(ctx, client, setup, *B) ([][2048]byte, error)                        = proofmill.ComputeCells[B]
		_ func(ctx, client, setup, *B) ([][2048]byte, [][48]byte, error)            = proofmill.ComputeCellsAndProofs[B]
		_ func(ctx, client, setup, []uint64, []L) ([][2048]byte, [][48]byte, error) = proofmill.RecoverCellsAndProofs[L]
		_ func(ctx, client, setup, []C, []uint64, []L, []P) (bool, error)           = proofmill.VerifyCellProofBatch[C, L, P]

		_ [48]byte   = result.Commitment
		_ [32]byte   = result.VersionedHash
		_ [][48]byte = result.Proofs
		_ error      = result.Err

		_ *[131072]byte = new(proofmill.Blob)
		_ *[2048]byte   = new(proofmill.Cell)
		_ *[48]byte     = new(proofmill.KZGCommitment)
		_ *[48]byte     = new(proofmill.KZGProof)
		_ *[32]byte     = new(proofmill.Bytes32)
		_ [128]int      = [proofmill.CellsPerBlob]int{}
	)
}

func releasedSharedMemory[T proofmill.Scalar | proofmill.Point | ~[131072]byte | ~[2048]byte](shared *proofmill.Shared[T]) {
	var (
		_ func(context.Context, *proofmill.Client, int) (*proofmill.Shared[T], error) = proofmill.Share[T]

		_ []T          = shared.Values
		_ func() bool  = shared.IsShared
		_ func() error = shared.Close
	)
}
