// Package circuit identifies and solves gnark's constraint systems.
package circuit

import (
	"bufio"
	"crypto/sha256"
	"iter"

	"github.com/consensys/gnark-crypto/ecc"
	"github.com/consensys/gnark/constraint"

	"proofmill/gnark/internal/failure"
	"proofmill/gnark/internal/packing"
)

// Choose returns the entry of a table for the curve that a circuit was compiled for.
func Choose[T any](table map[ecc.ID]T, ccs constraint.ConstraintSystem) (none T, err error) {
	if ccs == nil {
		return none, failure.Invalid("TYPE_MISMATCH", "the circuit is nil")
	}
	for id, entry := range table {
		if id.ScalarField().Cmp(ccs.Field()) == 0 {
			return entry, nil
		}
	}
	return none, failure.Invalid("UNSUPPORTED_CURVE", "the circuit is for none of BN254, BLS12-381 and BLS12-377")
}

// Rows yields the constraints that one of gnark's iterators has. Each is overwritten by the next.
func Rows[Row any](next func() *Row) iter.Seq2[int, *Row] {
	return func(yield func(int, *Row) bool) {
		for i, row := 0, next(); row != nil && yield(i, row); i, row = i+1, next() {
		}
	}
}

// Digest identifies a circuit by all that its key depends on.
type Digest [sha256.Size]byte

// DigestOf hashes a circuit's field, sizes and coefficients, and then what describe writes. gnark's own serialization
// would not do, since it changes with gnark's version and with the paths of the circuit's sources.
func DigestOf(system string, ccs constraint.ConstraintSystem, describe func(*packing.Writer)) Digest {
	digest := sha256.New()
	buffered := bufio.NewWriter(digest)
	w := packing.NewWriter(buffered)
	w.Bytes([]byte("gnark " + system + " " + ccs.Field().String() + "\n"))
	w.Counts(ccs.GetNbVariables())
	w.Counts(ccs.GetNbConstraints(), ccs.GetNbCoefficients())
	w.Coefficients(ccs)
	describe(w)
	_ = buffered.Flush() // A hash takes whatever it is given.
	return Digest(digest.Sum(nil))
}
