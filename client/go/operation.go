package proofmill

import (
	"cmp"
	"context"
	"slices"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pb "proofmill/internal/v1"
)

const (
	maxInlineBytes = 3 << 20
	// Where tickets work and calls go by gRPC, more than this is worth a buffer's extra round trip.
	maxInlineBytesWithTickets = 1 << 20
	// An operation can answer before its last range is acknowledged, and to cancel that range would close its connection.
	acknowledgementGrace = time.Second
)

// operation describes one call: its method, its messages and its operands.
type operation struct {
	method   string
	operands [][]byte
	// encoding is that of the operands: Montgomery form, unless it is set.
	encoding pb.Encoding
	usedWith []string
	request  func(operands []*pb.Operand) any
	response any
	// itemFailure is set for a batch, whose item can fail before the service has come to the buffer and released it.
	itemFailure func() error

	// An operation that yields a sequence has an output in its request, and a result in its response.
	output *pb.Output
	result func() *pb.Result
	// target takes that sequence. Nothing is written to it unless the attempt succeeds.
	target []byte
}

// loose is an operand whose data the service cannot read in place.
type loose struct {
	operand *pb.Operand
	data    []byte
}

func (c *Client) run(ctx context.Context, e operation) error {
	return c.withRetries(ctx, func(ctx context.Context) error { return c.send(ctx, e) })
}

// send makes one attempt. Operands in shared memory stay where they are, and the rest go through a staging region,
// inline, or in a buffer.
func (c *Client) send(ctx context.Context, e operation) error {
	operands := make([]*pb.Operand, len(e.operands))
	rest, total, shared := []loose{}, 0, []string{}
	for i, data := range e.operands {
		operands[i] = &pb.Operand{Encoding: cmp.Or(e.encoding, pb.Encoding_ENCODING_MONTGOMERY)}
		if part := c.regions.locate(data); part != nil {
			operands[i].Source, shared = &pb.Operand_Buffer{Buffer: part}, append(shared, part.Handle)
		} else {
			operands[i].Source = &pb.Operand_Data{Data: data}
			rest, total = append(rest, loose{operands[i], data}), total+len(data)
		}
	}
	ask := func(ctx context.Context) error {
		if err := c.call(ctx, e.method, e.request(operands), e.response); err != nil || e.itemFailure == nil {
			return err
		}
		return e.itemFailure()
	}
	if stage := c.takeStage(ctx, total+len(e.target), shared); stage != nil {
		return c.sendStaged(ctx, e, stage, rest, ask)
	}
	var err error
	if total <= maxInlineBytesWithTickets || (total <= maxInlineBytes && (c.ports.hadNoRoute.Load() || c.callPort.inUse.Load() != nil)) {
		err = ask(ctx)
	} else {
		err = c.sendBuffered(ctx, rest, total, slices.Concat(e.usedWith, shared), ask)
	}
	if err != nil || e.result == nil {
		return err
	}
	return c.collect(ctx, e.result(), e.target)
}

// sendStaged copies the operands into a region, and has the result written behind them.
func (c *Client) sendStaged(ctx context.Context, e operation, stage *region, rest []loose, ask func(context.Context) error) error {
	end := 0
	for _, each := range layOut(rest, stage.handle) {
		c.copyAtOnce(stage.memory[each.offset:], each.data)
		end = each.offset + len(each.data)
	}
	if e.output != nil {
		e.output.Destination = &pb.Output_Shared{Shared: span(stage.handle, end, len(e.target))}
		defer func() { e.output.Destination = nil }()
	}
	if err := ask(ctx); err != nil {
		// The service may still be writing to it.
		c.stages.discard(stage)
		return err
	}
	c.copyAtOnce(e.target, stage.memory[end:][:len(e.target)])
	c.stages.put(stage)
	return nil
}

// sendBuffered puts the operands in one buffer, which is written while the call runs.
func (c *Client) sendBuffered(ctx context.Context, rest []loose, total int, hints []string, ask func(context.Context) error) error {
	var buffer pb.AllocateResponse
	allocation := &pb.AllocateRequest{SizeBytes: uint64(total), SingleUse: true, Placement: c.placement, UsedWith: hints}
	if err := c.call(ctx, "Data/Allocate", allocation, &buffer); err != nil {
		return err
	}
	pieces, way := layOut(rest, buffer.Handle), c.ports.route(buffer.Handle, buffer.Ticket)
	running, stop := context.WithCancel(ctx)
	defer stop()
	written := make(chan error, 1)
	go func() {
		err := c.upload(running, way, pieces)
		// The buffer is gone once the operation has ended, whose own answer then says why.
		if status.Code(err) == codes.NotFound {
			err = nil
		} else if err != nil {
			stop()
		}
		written <- err
	}()
	err := ask(running)
	if err == nil {
		defer time.AfterFunc(acknowledgementGrace, stop).Stop()
		<-written
		return nil
	}
	stop()
	if cause := <-written; cause != nil && status.Code(err) == codes.Canceled {
		err = cause
	}
	if fromCall(err, c.address).Reason == "INCOMPLETE_DATA" {
		way.port.avoid()
	}
	c.releaseQuietly(ctx, buffer.Handle)
	return err
}

// layOut points the operands at consecutive ranges of a buffer, and returns what belongs there.
func layOut(operands []loose, handle string) []piece {
	pieces, offset := make([]piece, len(operands)), 0
	for i, each := range operands {
		each.operand.Source = &pb.Operand_Buffer{Buffer: span(handle, offset, len(each.data))}
		pieces[i] = piece{offset, each.data}
		offset += len(each.data)
	}
	return pieces
}

// collect fills target with a result, whether the response has it inline or names a buffer.
func (c *Client) collect(ctx context.Context, result *pb.Result, target []byte) error {
	data := result.GetData()
	if handle := result.GetBuffer(); handle != "" {
		defer c.releaseQuietly(ctx, handle)
		data = make([]byte, len(target))
		if err := c.download(ctx, c.ports.route(handle, result.Ticket), data); err != nil {
			return err
		}
	}
	if len(data) != len(target) {
		return malformed()
	}
	c.copyAtOnce(target, data)
	return nil
}

// releaseQuietly releases handles, even if the operation was cancelled. If this fails, their leases run out.
func (c *Client) releaseQuietly(ctx context.Context, handles ...string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	_ = c.call(ctx, "Data/Release", &pb.ReleaseRequest{Handles: handles}, &pb.ReleaseResponse{})
}
