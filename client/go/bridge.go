package proofmill

import (
	"context"

	"proofmill/internal/bridge"
	pb "proofmill/internal/v1"
)

func init() {
	bridge.To = func(client any) bridge.Service { return bridged{client.(*Client)} }
}

// bridged is a client as a [bridge.Service].
type bridged struct{ client *Client }

func (b bridged) Placement() *pb.Placement { return b.client.placement }

func (b bridged) Resolve(ctx context.Context, reference string) (string, error) {
	artifact, err := b.client.artifact(ctx, reference)
	return artifact.GetId(), err
}

func (b bridged) Store(ctx context.Context, artifact bridge.Artifact) (string, error) {
	return b.client.store(ctx, artifact)
}

func (b bridged) Begin() bridge.Request {
	return &bridgedRequest{client: b.client, past: history{requestID: newRequestID()}}
}

// bridgedRequest is a [bridge.Request].
type bridgedRequest struct {
	client *Client
	past   history
	// hasRun tells whether a call was made under the present id.
	hasRun bool
}

func (r *bridgedRequest) Run(ctx context.Context, call bridge.Call) error {
	e := operation{method: call.Method, operands: call.Operands, usedWith: call.Uses, request: call.Message, response: call.Response}
	if call.ItemError != nil {
		e.itemFailure = func() error {
			if item := call.ItemError(); item != nil {
				return fromItem(item)
			}
			return nil
		}
	}
	r.hasRun = true
	return r.client.retry(ctx, &r.past, call.Uses, func(ctx context.Context) error { return r.client.send(ctx, e) })
}

func (r *bridgedRequest) Release(ctx context.Context, handles ...string) {
	if len(handles) > 0 {
		r.client.releaseQuietly(r.client.authorized(ctx), handles...)
	}
}

func (r *bridgedRequest) Abandon(ctx context.Context) {
	if !r.hasRun {
		return
	}
	r.Release(ctx, "request:"+r.past.requestID)
	// The service refuses whatever the old id still makes.
	r.past.requestID, r.past.hasFailed, r.hasRun = newRequestID(), false, false
}

func (r *bridgedRequest) Finish(ctx context.Context) {
	if r.past.hasFailed {
		r.Abandon(ctx)
	}
}
