package proofmill

import (
	"errors"
	"fmt"
	"strconv"
	"time"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pb "proofmill/v1"
)

// The kinds of [Error], for errors.Is. They are those of the Python client.
var (
	ErrInvalidInput      = errors.New("invalid input")
	ErrNotFound          = errors.New("not found")
	ErrUnauthenticated   = errors.New("unauthenticated")
	ErrPermissionDenied  = errors.New("permission denied")
	ErrResourceExhausted = errors.New("resource exhausted")
	ErrDeadlineExceeded  = errors.New("deadline exceeded")
	ErrCancelled         = errors.New("cancelled")
	ErrUnavailable       = errors.New("unavailable")
	ErrInternal          = errors.New("internal")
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
	// Reason is stable, and meant for programs. It is empty where the service itself gave none.
	Reason  string
	Message string
	// Index is the first offending element, or -1.
	Index int64
	// RetryAfter is how long the service asked the caller to wait, if trying again may help.
	RetryAfter time.Duration
	Metadata   map[string]string
}

func (e *Error) Error() string { return "proofmill: " + e.Message }

// Unwrap gives the error's kind.
func (e *Error) Unwrap() error {
	if kind, ok := kinds[e.Code]; ok {
		return kind
	}
	return ErrInternal
}

func invalid(reason, format string, arguments ...any) error {
	return &Error{Code: codes.InvalidArgument, Reason: reason, Message: fmt.Sprintf(format, arguments...), Index: -1}
}

func malformed() error {
	return &Error{Code: codes.Internal, Reason: "MALFORMED_RESPONSE", Message: "the response is not what this call gives", Index: -1}
}

func fromItem(item *pb.ItemError) error {
	failure := &Error{Code: codes.Code(item.Code), Reason: item.Reason, Message: item.Message, Index: -1}
	if item.Index != nil {
		failure.Index = int64(*item.Index)
	}
	return failure
}

func typed(err error) *Error {
	var failure *Error
	if errors.As(err, &failure) {
		return failure
	}
	found, isStatus := status.FromError(err)
	if !isStatus {
		found = status.FromContextError(err)
	}
	failure = &Error{Code: found.Code(), Message: found.Message(), Index: -1}
	for _, detail := range found.Details() {
		switch detail := detail.(type) {
		case *errdetails.ErrorInfo:
			failure.Reason, failure.Metadata = detail.Reason, detail.Metadata
		case *errdetails.RetryInfo:
			failure.RetryAfter = detail.RetryDelay.AsDuration()
		}
	}
	if index, err := strconv.ParseInt(failure.Metadata["index"], 10, 64); err == nil {
		failure.Index = index
	}
	return failure
}
