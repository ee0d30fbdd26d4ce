package proofmill

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	spb "google.golang.org/genproto/googleapis/rpc/status"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	pb "proofmill/internal/v1"
)

// A program that makes no more calls than this would gain less than another connection costs.
const callsBeforeConnecting = 4

var errSilent = errors.New("it does not answer pings")

// callPort is the HTTP port for unary calls that gRPC's responses offer. It is used from when it has answered until it fails.
type callPort struct {
	inUse atomic.Pointer[port]
	// offers counts those since the last port was given up.
	offers atomic.Int64
	// Each call in flight needs a connection, so those beyond maxConnections go by gRPC.
	inFlight atomic.Int64
}

// consider tries an offer in the background, since a firewall may leave it unanswered.
func (c *callPort) consider(offer string, ports *ports) {
	if c.offers.Add(1) != callsBeforeConnecting {
		return
	}
	go func() {
		if offered := ports.offered(offer); offered != nil && offered.answers() {
			c.inUse.Store(offered)
		} else {
			time.AfterFunc(avoidFor, func() { c.offers.Store(0) })
		}
	}()
}

// call makes a call at the port. It returns errUnreachable if nothing was sent, and otherwise fails as gRPC does.
func (c *callPort) call(ctx context.Context, path string, request, response proto.Message) error {
	used, position := c.inUse.Load(), c.inFlight.Add(1)
	defer c.inFlight.Add(-1)
	if used == nil || position > maxConnections {
		return errUnreachable
	}
	err := used.call(ctx, path, request, response)
	switch _, isStatus := status.FromError(err); {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return status.FromContextError(ctx.Err()).Err()
	case used.alive.Err() != nil:
		return status.Error(codes.Canceled, "the client was closed")
	case !isStatus && !errors.Is(err, errUnreachable):
		err = status.Error(codes.Unavailable, err.Error())
	}
	// gRPC knows better where a service that is stopping has gone.
	if (errors.Is(err, errUnreachable) || status.Code(err) == codes.Unavailable) && c.inUse.CompareAndSwap(used, nil) {
		used.transport.CloseIdleConnections()
		c.offers.Store(0)
	}
	return err
}

// offered returns the port of an offer, or nil if that is of no use here.
func (p *ports) offered(offer string) *port {
	var number uint16
	var id, scheme string
	if _, err := fmt.Sscan(offer, &number, &id, &scheme); err != nil || (scheme == "https") != (p.tls != nil) {
		return nil
	}
	return p.newPort(id, &pb.Ticket{Port: uint32(number)}, maxConnections)
}

// answers reports whether a connection can be opened, and keeps it.
func (p *port) answers() bool {
	ctx, cancel := context.WithTimeout(p.alive, mainPingTimeout)
	defer cancel()
	response, err := p.transport.RoundTrip(p.greeting().WithContext(ctx))
	return err == nil && response.Body.Close() == nil
}

// call sends one request, and reads its response or its status.
func (p *port) call(ctx context.Context, path string, request, response proto.Message) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer time.AfterFunc(pingInterval, func() { cancel(p.awaitSilence(ctx)) }).Stop()
	posted, err := p.post(ctx, path, request)
	if err != nil {
		return status.Error(codes.Internal, err.Error())
	}
	answer, err := p.transport.RoundTrip(posted)
	if err != nil {
		return err
	}
	defer answer.Body.Close()
	if answer.ContentLength < 0 || answer.ContentLength > maxResponseBytes {
		return errors.New("its response has no length, or is too long")
	}
	body := make([]byte, answer.ContentLength)
	if _, err := io.ReadFull(answer.Body, body); err != nil {
		return err
	}
	if answer.StatusCode == http.StatusOK {
		return proto.Unmarshal(body, response)
	}
	if failure := new(spb.Status); proto.Unmarshal(body, failure) == nil && failure.Code != 0 {
		return status.ErrorProto(failure)
	}
	return fmt.Errorf("it answered with HTTP status %d", answer.StatusCode)
}

// post returns the request for a call, with the context's metadata and deadline as headers.
func (p *port) post(ctx context.Context, path string, message proto.Message) (*http.Request, error) {
	body, err := proto.Marshal(message)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, p.url("/$rpc"+path).String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	pairs, _ := metadata.FromOutgoingContext(ctx)
	for _, name := range []string{"authorization", "x-request-id", "proofmill-device-faults"} {
		for _, value := range pairs[name] {
			request.Header.Set(name, value)
		}
	}
	request.Header.Set("Content-Type", "application/x-protobuf")
	if deadline, hasOne := ctx.Deadline(); hasOne {
		request.Header.Set("X-Server-Timeout", fmt.Sprintf("%.6f", max(time.Until(deadline), 0).Seconds()))
	}
	return request, nil
}

// awaitSilence stands in for gRPC's pings during a long call, and returns once one is left unanswered or the call ends.
// A refusal is an answer too, since a service that is stopping takes no more connections but finishes its calls.
func (p *port) awaitSilence(ctx context.Context) error {
	for {
		conn, err := p.open(ctx, mainPingTimeout, mainPingTimeout)
		var cause net.Error
		if err == nil {
			conn.Close()
		} else if errors.As(err, &cause) && cause.Timeout() {
			return errSilent
		}
		select {
		case <-time.After(pingInterval):
		case <-ctx.Done():
			return nil
		}
	}
}
