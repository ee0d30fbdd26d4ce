package proofmill

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"google.golang.org/genproto/googleapis/rpc/code"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pb "proofmill/internal/v1"
)

// The kinds of [Error], for errors.Is. They are those of the Python client.
var (
	ErrInvalidInput = errors.New("invalid input")
	ErrNotFound     = errors.New("not found")
	// ErrHandleLost is also an ErrNotFound: the worker that held the data is gone.
	ErrHandleLost        = fmt.Errorf("handle lost: %w", ErrNotFound)
	ErrUnauthenticated   = errors.New("unauthenticated")
	ErrPermissionDenied  = errors.New("permission denied")
	ErrResourceExhausted = errors.New("resource exhausted")
	// ErrDeadlineExceeded is also a context.DeadlineExceeded.
	ErrDeadlineExceeded = fmt.Errorf("%w", context.DeadlineExceeded)
	// ErrCancelled is also a context.Canceled.
	ErrCancelled   = fmt.Errorf("%w", context.Canceled)
	ErrUnavailable = errors.New("unavailable")
	ErrInternal    = errors.New("internal")
)

var kinds = map[codes.Code]error{
	codes.InvalidArgument:   ErrInvalidInput,
	codes.NotFound:          ErrNotFound,
	codes.Unauthenticated:   ErrUnauthenticated,
	codes.PermissionDenied:  ErrPermissionDenied,
	codes.ResourceExhausted: ErrResourceExhausted,
	codes.DeadlineExceeded:  ErrDeadlineExceeded,
	codes.Canceled:          ErrCancelled,
	codes.Unavailable:       ErrUnavailable,
}

// Error is what every function of this package fails with.
type Error struct {
	Code codes.Code
	// Reason is a stable code for programs. If the service gave none, it is the code's name, such as "UNAVAILABLE".
	Reason  string
	Message string
	// Index is the position of the first offending element, or -1.
	Index int64
	// RetryAfter is how long the service asked the caller to wait, if trying again may help.
	RetryAfter time.Duration
	// Metadata has any further details that the service gave.
	Metadata map[string]string
	// Field is the input that is to blame, such as "scalars", or empty if the service named none.
	Field string
	// Item is that input's position in a batch, or -1.
	Item int64
}

// Error returns the message.
func (e *Error) Error() string { return "proofmill: " + e.Message }

// Unwrap returns the error's kind.
func (e *Error) Unwrap() error {
	if e.Reason == "HANDLE_LOST" {
		return ErrHandleLost
	}
	return cmp.Or(kinds[e.Code], ErrInternal)
}

func newError(c codes.Code, reason, message string) *Error {
	return &Error{Code: c, Reason: cmp.Or(reason, nameOf(c)), Message: message, Index: -1, Item: -1}
}

// nameOf spells a code as gRPC's specification does, which its String method does not.
func nameOf(c codes.Code) string { return code.Code(c).String() }

func invalid(reason, format string, arguments ...any) error {
	return newError(codes.InvalidArgument, reason, fmt.Sprintf(format, arguments...))
}

func malformed() error {
	return newError(codes.Internal, "MALFORMED_RESPONSE", "the service's response is not what this call gives")
}

func fromItem(item *pb.ItemError) error {
	failure := newError(codes.Code(item.Code), item.Reason, item.Message)
	failure.Field = item.Field
	if item.Item != nil {
		failure.Item = int64(*item.Item)
	}
	if item.Index != nil {
		failure.Index = int64(*item.Index)
	}
	return failure
}

func fromCall(err error, address string) *Error {
	var ours *Error
	if errors.As(err, &ours) {
		return ours
	}
	found, isStatus := status.FromError(err)
	if !isStatus {
		found = status.FromContextError(err)
	}
	failure := newError(found.Code(), "", found.Message())
	if found.Code() == codes.Unavailable {
		const advice = "is `proofmill serve` running there, and do both sides agree on TLS?"
		failure.Message = fmt.Sprintf("cannot reach a Proofmill service at %s; %s (%s)", address, advice, found.Message())
	}
	for _, detail := range found.Details() {
		switch detail := detail.(type) {
		case *errdetails.ErrorInfo:
			failure.Reason, failure.Message = cmp.Or(detail.Reason, failure.Reason), found.Message()
			failure.Metadata = detail.Metadata
		case *errdetails.RetryInfo:
			failure.RetryAfter = detail.RetryDelay.AsDuration()
		}
	}
	failure.Field = failure.Metadata["field"]
	delete(failure.Metadata, "field")
	failure.Item, failure.Index = takePosition(failure.Metadata, "item"), takePosition(failure.Metadata, "index")
	return failure
}

// takePosition removes a number from an error's metadata and returns it, or -1 if there is none.
func takePosition(metadata map[string]string, key string) int64 {
	position, err := strconv.ParseInt(metadata[key], 10, 64)
	if err != nil {
		return -1
	}
	delete(metadata, key)
	return position
}
