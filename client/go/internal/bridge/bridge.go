// Package bridge lends a client's transport to the module proofmill/gnark, without making it public.
package bridge

import (
	"context"
	"io"
	"unsafe"

	pb "proofmill/internal/v1"
)

// To returns the service of a *proofmill.Client. That package sets it, since this one cannot import it.
var To func(client any) Service

// Service is a client's view of its service. Its errors are of the type *proofmill.Error.
type Service interface {
	// Placement returns where the client wants its calls to run.
	Placement() *pb.Placement
	// Resolve returns the id of the artifact that has a name or an id.
	Resolve(ctx context.Context, reference string) (string, error)
	// Store uploads an artifact, unless the service has it, and returns its id.
	Store(ctx context.Context, artifact Artifact) (string, error)
	// Begin starts a request.
	Begin() Request
}

// Artifact describes something to store.
type Artifact struct {
	Kind string
	// Params are in the order in which the id hashes them.
	Params []Param
	// Name may be empty.
	Name string
	// Write writes the same bytes each time that it is called.
	Write func(io.Writer) error
}

// Param is one parameter of an artifact's kind.
type Param struct{ Name, Value string }

// Request is a series of calls, one at a time, that the service knows by one id.
type Request interface {
	// Run makes a call, with the client's retries.
	Run(ctx context.Context, call Call) error
	// Release frees handles, even if ctx has ended.
	Release(ctx context.Context, handles ...string)
	// Abandon frees all that the calls so far have made, even if ctx has ended. Further calls may follow.
	Abandon(ctx context.Context)
	// Finish frees what was made by tries whose answers were lost, once the caller has released all that it knows of.
	Finish(ctx context.Context)
}

// Call describes one unary call.
type Call struct {
	// Method is spelt like "Groth16/Prove".
	Method string
	// Operands are in Montgomery form, and travel in this order by the fastest way that there is.
	Operands [][]byte
	// Uses lists the artifacts and handles that the message names. The call is not retried once one of them is lost.
	Uses []string
	// Message builds the call's message around its operands.
	Message  func(operands []*pb.Operand) any
	Response any
	// ItemError is set for a batch of one item. It returns that item's error from Response, or nil.
	ItemError func() *pb.ItemError
}

// InPlace views values, which must hold no pointers, as their bytes.
func InPlace[T any](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), uintptr(len(values))*unsafe.Sizeof(*new(T)))
}
