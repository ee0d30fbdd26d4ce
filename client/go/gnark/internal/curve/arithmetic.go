package curve

import (
	"hash"
	"math/big"

	"github.com/consensys/gnark-crypto/ecc"
)

// scalar has the methods of every [Scalar] that this package uses.
type scalar[S any] interface {
	SetBigInt(*big.Int) *S
	SetBytes([]byte) *S
	SetUint64(uint64) *S
	SetRandom() (*S, error)
}

// point has the methods of every [Point] that this package uses.
type point[P any] interface {
	Add(a, b *P) *P
	Neg(*P) *P
}

func newScalar[S Scalar]() scalar[S] { return any(new(S)).(scalar[S]) }

// FromInts reduces numbers to scalars.
func FromInts[S Scalar](numbers []*big.Int) []S {
	scalars := make([]S, len(numbers))
	for i, number := range numbers {
		any(&scalars[i]).(scalar[S]).SetBigInt(number)
	}
	return scalars
}

// FromUint returns a small scalar.
func FromUint[S Scalar](number uint64) S { return *newScalar[S]().SetUint64(number) }

// FromBytes reduces a big-endian number of any length to a scalar.
func FromBytes[S Scalar](number []byte) S { return *newScalar[S]().SetBytes(number) }

// Random returns a uniform scalar from the system's source of secrets.
func Random[S Scalar]() (random S, err error) {
	_, err = any(&random).(scalar[S]).SetRandom()
	return random, err
}

// HashToScalar hashes a message as gnark does for a commitment, which keeps only as much of the digest as a scalar has.
func HashToScalar[S Scalar](function hash.Hash, message []byte) (S, error) {
	defer function.Reset()
	_, err := function.Write(message)
	digest := function.Sum(nil)
	return FromBytes[S](digest[:min(len(digest), function.Size(), sizeOf[S]())]), err
}

// Negate returns the opposite of a point.
func Negate[P Point](p P) P { return *any(new(P)).(point[P]).Neg(&p) }

// Sum adds points up.
func Sum[P Point](points []P) (sum P) {
	for i := range points {
		any(&sum).(point[P]).Add(&sum, &points[i])
	}
	return sum
}

// Fold returns the sum of points[i] times weight^i.
func Fold[P Point, S Scalar](points []P, weight S) (sum P, err error) {
	_, err = any(&sum).(interface {
		Fold([]P, S, ecc.MultiExpConfig) (*P, error)
	}).Fold(points, weight, ecc.MultiExpConfig{NbTasks: 1})
	return sum, err
}

// MultiExp returns the sum of points[i] times scalars[i].
func MultiExp[P Point, S Scalar](points []P, scalars []S) (sum P, err error) {
	_, err = any(&sum).(interface {
		MultiExp([]P, []S, ecc.MultiExpConfig) (*P, error)
	}).MultiExp(points, scalars, ecc.MultiExpConfig{})
	return sum, err
}
