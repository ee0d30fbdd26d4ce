package proofmill

import (
	"context"
	"errors"
	"io"
	"strings"

	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"

	pb "proofmill/internal/v1"
)

// piece is a range of a buffer, and the memory that it is sent from or received into.
type piece struct {
	offset int
	data   []byte
}

// queued cuts pieces into ones of at most step bytes. Connections take them in order, so the buffer fills from the front.
func queued(pieces []piece, step int) chan piece {
	queue := make(chan piece, sizeOf(pieces)/step+len(pieces))
	for _, each := range pieces {
		for start := 0; start < len(each.data); start += step {
			queue <- piece{each.offset + start, each.data[start:min(start+step, len(each.data))]}
		}
	}
	close(queue)
	return queue
}

func sizeOf(pieces []piece) (total int) {
	for _, each := range pieces {
		total += len(each.data)
	}
	return total
}

// upload writes pieces of a buffer by its ticket, and by Data.Write whatever that leaves.
func (c *Client) upload(ctx context.Context, way route, pieces []piece) error {
	if pieces = way.move(ctx, route.put, pieces); len(pieces) == 0 {
		return nil
	}
	// Each message costs the service a turn at Python's lock, but too few cannot overlap.
	chunks := queued(pieces, min(max(sizeOf(pieces)>>24, 1), 3)<<20)
	writers, writing := errgroup.WithContext(ctx)
	for _, conn := range c.bulk {
		writers.Go(func() error { return write(writing, conn, way.handle, chunks) })
	}
	return writers.Wait()
}

// download reads a whole buffer by its ticket, and by Data.Read whatever that leaves.
func (c *Client) download(ctx context.Context, way route, whole []byte) error {
	parts := queued(way.move(ctx, route.get, []piece{{0, whole}}), len(whole)/len(c.bulk)+1)
	readers, reading := errgroup.WithContext(ctx)
	for _, conn := range c.bulk {
		readers.Go(func() error {
			for part := range parts {
				if err := read(reading, conn, span(way.handle, part.offset, len(part.data)), part.data); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return readers.Wait()
}

// write sends chunks on one stream, until none is left.
func write(ctx context.Context, conn *grpc.ClientConn, handle string, chunks <-chan piece) error {
	stream, err := conn.NewStream(ctx, &grpc.StreamDesc{ClientStreams: true}, "/proofmill.v1.Data/Write")
	if err != nil {
		return err
	}
	for isOpen := true; isOpen && err == nil; {
		var next piece
		next, isOpen = <-chunks
		err = stream.SendMsg(&pb.WriteRequest{Handle: handle, Offset: uint64(next.offset), Data: next.data, Last: !isOpen})
	}
	return finish(stream, err, &pb.WriteResponse{})
}

// finish closes a stream whose last send gave err, and takes its response. After io.EOF, the response says what failed.
func finish(stream grpc.ClientStream, err error, response any) error {
	if err = errors.Join(ignoring(io.EOF, err), stream.CloseSend()); err != nil {
		return err
	}
	return stream.RecvMsg(response)
}

func read(ctx context.Context, conn *grpc.ClientConn, part *pb.Range, rest []byte) error {
	stream, err := conn.NewStream(ctx, &grpc.StreamDesc{ServerStreams: true}, "/proofmill.v1.Data/Read")
	if err != nil {
		return err
	}
	err = errors.Join(ignoring(io.EOF, stream.SendMsg(&pb.ReadRequest{Buffer: part})), stream.CloseSend())
	for err == nil {
		var response pb.ReadResponse
		err = stream.RecvMsg(&response)
		rest = rest[copy(rest, response.Data):]
	}
	if err = ignoring(io.EOF, err); err == nil && len(rest) > 0 {
		return malformed()
	}
	return err
}

func span(handle string, offset, length int) *pb.Range {
	count := uint64(length)
	return &pb.Range{Handle: handle, Offset: uint64(offset), Length: &count}
}

func ignoring(harmless, err error) error {
	if errors.Is(err, harmless) {
		return nil
	}
	return err
}

// workerOf returns the id of the worker that holds a handle.
func workerOf(handle string) string {
	worker, _, _ := strings.Cut(handle, ".")
	return worker
}
