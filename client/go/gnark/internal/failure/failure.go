// Package failure makes the errors that this module finds by itself, in the form of the service's.
package failure

import (
	"errors"
	"fmt"
	"slices"

	"google.golang.org/grpc/codes"

	"proofmill"
)

func newError(code codes.Code, reason, format string, arguments ...any) error {
	return &proofmill.Error{Code: code, Reason: reason, Message: fmt.Sprintf(format, arguments...), Index: -1, Item: -1}
}

// Invalid returns an error that blames the caller's input.
func Invalid(reason, format string, arguments ...any) error {
	return newError(codes.InvalidArgument, reason, format, arguments...)
}

// Mismatch returns the error for a key that does not belong to its circuit, or whose halves do not belong together.
func Mismatch(format string, arguments ...any) error {
	return Invalid("KEY_MISMATCH", "the key is not this circuit's: "+format, arguments...)
}

// Count returns a [Mismatch] unless the key has as many of something as the circuit needs.
func Count(what string, has, needs int) error {
	if has == needs {
		return nil
	}
	return Mismatch("it has %d %s, and the circuit needs %d", has, what, needs)
}

// Malformed returns the error for a response that cannot be read.
func Malformed() error {
	return newError(codes.Internal, "MALFORMED_RESPONSE", "the service's response is not what this call gives")
}

// Rejected returns the error for a proof that gnark's verifier has refused.
func Rejected(objection error) error {
	return newError(codes.Internal, "PROOF_REJECTED", "gnark's verifier refuses the service's proof: %v", objection)
}

// AfterSolving corrects the blame for an error of the service. A witness that gnark's solver has passed satisfies the
// circuit, so if the service disagrees, it has another circuit.
func AfterSolving(err error) error {
	if HasReason(err, "UNSATISFIED_WITNESS") {
		return Mismatch("the witness satisfies the circuit, and yet the key gives no valid proof of it")
	}
	return err
}

// HasReason reports whether err is a [proofmill.Error] with one of the reasons.
func HasReason(err error, reasons ...string) bool {
	var failure *proofmill.Error
	return errors.As(err, &failure) && slices.Contains(reasons, failure.Reason)
}
