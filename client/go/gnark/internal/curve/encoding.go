package curve

import (
	"slices"
	"unsafe"

	"proofmill/gnark/internal/failure"
)

// Value is a scalar or a point.
type Value interface{ Scalar | Point }

func sizeOf[T Value]() int { return int(unsafe.Sizeof(*new(T))) }

// Marshal returns a value as gnark hashes it: big-endian, and not compressed.
func Marshal[T Value](value T) []byte { return any(&value).(interface{ Marshal() []byte }).Marshal() }

// Encode returns a value in the service's encoding "le".
func Encode[T Value](value T) []byte {
	// gnark-crypto may set a flag for infinity, where the service has only zeros.
	if value == *new(T) {
		return make([]byte, sizeOf[T]())
	}
	return swapOrder[T](Marshal(value))
}

// Decoder reads the values of responses. It keeps its first error, so that a caller checks once.
type Decoder struct{ Err error }

// Decode reads a value in the encoding "le". A point must be in its subgroup.
func Decode[T Value](d *Decoder, data []byte) (value T) {
	if len(data) != sizeOf[T]() || !unmarshal(&value, swapOrder[T](slices.Clone(data))) {
		d.Err = failure.Malformed()
	}
	return value
}

// DecodeEach reads count values, one from each of parts.
func DecodeEach[T Value](d *Decoder, parts [][]byte, count int) []T {
	values := make([]T, count)
	if len(parts) != count {
		d.Err = failure.Malformed()
		return values
	}
	for i, part := range parts {
		values[i] = Decode[T](d, part)
	}
	return values
}

// DecodePacked reads count values that lie end to end.
func DecodePacked[T Value](d *Decoder, data []byte, count int) []T {
	return DecodeEach[T](d, slices.Collect(slices.Chunk(data, sizeOf[T]())), count)
}

// unmarshal undoes [Marshal] into a value that is zero, and reports whether the data is valid.
func unmarshal[T Value](value *T, data []byte) bool {
	if slices.Max(data) == 0 {
		return true
	}
	if scalar, isOne := any(value).(interface{ SetBytesCanonical([]byte) error }); isOne {
		return scalar.SetBytesCanonical(data) == nil
	}
	read, err := any(value).(interface{ SetBytes([]byte) (int, error) }).SetBytes(data)
	return err == nil && read == len(data)
}

// swapOrder converts between big-endian and little-endian, in place. gnark-crypto also writes the parts of a coordinate
// of G2 from the highest down, so each coordinate is reversed as a whole.
func swapOrder[T Value](data []byte) []byte {
	width := len(data)
	if _, isPoint := any(new(T)).(interface{ IsOnCurve() bool }); isPoint {
		width /= 2
	}
	for number := range slices.Chunk(data, width) {
		slices.Reverse(number)
	}
	return data
}
