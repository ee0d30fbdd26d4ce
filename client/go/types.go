package proofmill

import (
	"math/big"
	"slices"
	"unsafe"

	bls12377 "github.com/consensys/gnark-crypto/ecc/bls12-377"
	fr12377 "github.com/consensys/gnark-crypto/ecc/bls12-377/fr"
	bls12381 "github.com/consensys/gnark-crypto/ecc/bls12-381"
	fr12381 "github.com/consensys/gnark-crypto/ecc/bls12-381/fr"
	"github.com/consensys/gnark-crypto/ecc/bn254"
	fr254 "github.com/consensys/gnark-crypto/ecc/bn254/fr"

	"proofmill/internal/bridge"
)

// Scalar is an element of a curve's scalar field.
type Scalar interface {
	fr254.Element | fr12381.Element | fr12377.Element
}

// Point is an affine point.
type Point interface {
	bn254.G1Affine | bn254.G2Affine | bls12381.G1Affine | bls12381.G2Affine | bls12377.G1Affine | bls12377.G2Affine
}

// Target is an element of a pairing's target group.
type Target interface {
	bn254.GT | bls12381.GT | bls12377.GT
}

// named gives a type's curve, and its name in the service.
func named[T Scalar | Point | Target]() (curve, name string) {
	for curve, types := range map[string][]any{
		"bn254":     {&fr254.Element{}, &bn254.G1Affine{}, &bn254.G2Affine{}, &bn254.GT{}},
		"bls12-381": {&fr12381.Element{}, &bls12381.G1Affine{}, &bls12381.G2Affine{}, &bls12381.GT{}},
		"bls12-377": {&fr12377.Element{}, &bls12377.G1Affine{}, &bls12377.G2Affine{}, &bls12377.GT{}},
	} {
		for i, part := range []string{".fr", ".g1", ".g2", ".gt"} {
			if _, isIt := types[i].(*T); isIt {
				return curve, curve + part
			}
		}
	}
	panic("a type is missing from the table")
}

// plain is a type that is sent as it lies in memory. gnark-crypto's are nothing but Montgomery limbs, with zeros for infinity.
type plain interface {
	Scalar | Point | Target | ~Blob | ~Cell | ~[48]byte | ~Bytes32
}

// inPlace views values as their bytes.
func inPlace[T plain](values []T) []byte { return bridge.InPlace(values) }

func fill[T plain](values []T, data []byte) error {
	if len(data) != len(inPlace(values)) {
		return malformed()
	}
	copy(inPlace(values), data)
	return nil
}

func one[T plain](data []byte, err error) (T, error) {
	value := make([]T, 1)
	if err == nil {
		err = fill(value, data)
	}
	return value[0], err
}

func littleEndian[S Scalar](scalar S) []byte {
	number := any(&scalar).(interface{ BigInt(*big.Int) *big.Int }).BigInt(new(big.Int))
	data := number.FillBytes(make([]byte, unsafe.Sizeof(scalar)))
	slices.Reverse(data)
	return data
}
