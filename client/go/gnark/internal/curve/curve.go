// Package curve lets one piece of code compute with gnark-crypto's types of any curve that the service has.
//
// Throughout this module, S is a curve's scalar, P is its point of G1, and Q is its point of G2.
package curve

import (
	"hash"

	"github.com/consensys/gnark-crypto/ecc"
	bls12377 "github.com/consensys/gnark-crypto/ecc/bls12-377"
	fr12377 "github.com/consensys/gnark-crypto/ecc/bls12-377/fr"
	hash12377 "github.com/consensys/gnark-crypto/ecc/bls12-377/fr/hash_to_field"
	bls12381 "github.com/consensys/gnark-crypto/ecc/bls12-381"
	fr12381 "github.com/consensys/gnark-crypto/ecc/bls12-381/fr"
	hash12381 "github.com/consensys/gnark-crypto/ecc/bls12-381/fr/hash_to_field"
	"github.com/consensys/gnark-crypto/ecc/bn254"
	fr254 "github.com/consensys/gnark-crypto/ecc/bn254/fr"
	hash254 "github.com/consensys/gnark-crypto/ecc/bn254/fr/hash_to_field"

	"proofmill"
)

type (
	// Scalar is an element of a curve's scalar field.
	Scalar = proofmill.Scalar
	// Point is an affine point.
	Point = proofmill.Point
)

// Curve has the functions of one curve that are no methods of its types.
type Curve[S Scalar, P, Q Point] struct {
	ID ecc.ID
	// Name is the curve's name in the service.
	Name string
	// Hash hashes a message to count scalars, under a tag.
	Hash func(message, tag []byte, count int) ([]S, error)
	// NewHashToField returns the same hash, for one scalar.
	NewHashToField func(tag []byte) hash.Hash
	// PairingCheck reports whether the product of the pairings is one.
	PairingCheck func([]P, []Q) (bool, error)
}

// These are the curves that the service has.
var (
	BN254    = of(ecc.BN254, "bn254", fr254.Hash, hash254.New, bn254.PairingCheck)
	BLS12381 = of(ecc.BLS12_381, "bls12-381", fr12381.Hash, hash12381.New, bls12381.PairingCheck)
	BLS12377 = of(ecc.BLS12_377, "bls12-377", fr12377.Hash, hash12377.New, bls12377.PairingCheck)
)

func of[S Scalar, P, Q Point](
	id ecc.ID, name string,
	hashMessage func([]byte, []byte, int) ([]S, error), newHash func([]byte) hash.Hash, check func([]P, []Q) (bool, error),
) Curve[S, P, Q] {
	return Curve[S, P, Q]{id, name, hashMessage, newHash, check}
}

// PairAlike reports whether e(p1, q1) equals e(p2, q2).
func (c Curve[S, P, Q]) PairAlike(p1 P, q1 Q, p2 P, q2 Q) bool {
	isOne, err := c.PairingCheck([]P{p1, Negate(p2)}, []Q{q1, q2})
	return isOne && err == nil
}
