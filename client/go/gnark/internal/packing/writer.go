// Package packing writes the parts of a packed key, whose layout docs/packed-keys.md gives.
package packing

import (
	"encoding/binary"
	"io"
	"slices"

	"github.com/consensys/gnark/constraint"

	"proofmill/internal/bridge"
)

const scalarBytes = 32

// Writer writes many short parts, so what it writes to should be buffered. After an error it does nothing.
type Writer struct {
	to      io.Writer
	err     error
	scratch []byte
}

// NewWriter returns a writer that has written nothing.
func NewWriter(to io.Writer) *Writer { return &Writer{to: to} }

// Err returns the first error.
func (w *Writer) Err() error { return w.err }

// Bytes writes data as it is.
func (w *Writer) Bytes(data []byte) {
	if w.err == nil {
		_, w.err = w.to.Write(data)
	}
}

// Counts writes numbers of four bytes.
func (w *Writer) Counts(counts ...int) {
	w.scratch = w.scratch[:0]
	for _, count := range counts {
		w.scratch = binary.LittleEndian.AppendUint32(w.scratch, uint32(count))
	}
	w.Bytes(w.scratch)
}

// List writes the length of a list of counts, and then the list.
func (w *Writer) List(counts []int) {
	w.Counts(len(counts))
	w.Counts(counts...)
}

// Coefficients writes a circuit's table of coefficients, in the encoding "le".
func (w *Writer) Coefficients(ccs constraint.ConstraintSystem) {
	number := make([]byte, scalarBytes)
	for i := range ccs.GetNbCoefficients() {
		slices.Reverse(ccs.ToBigInt(ccs.GetCoefficient(i)).FillBytes(number))
		w.Bytes(number)
	}
}

// Values writes scalars or points as they lie in memory, which is the encoding "montgomery".
func Values[T any](w *Writer, values ...T) { w.Bytes(bridge.InPlace(values)) }
