package gnark_test

import (
	"context"
	"net"
	"path"
	"sync"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/emptypb"
)

// exchange is a call that a relay has passed on, and whose answer it has not yet returned.
type exchange struct {
	method string
	// number counts the calls of this method, from 1.
	number int
	// An empty message keeps all the fields that it does not know.
	response *emptypb.Empty
	ctx      context.Context
	service  *grpc.ClientConn
}

// edit reads the response as message, and replaces it with what change makes of that.
func (e exchange) edit(message proto.Message, change func()) error {
	if err := proto.Unmarshal(must(proto.Marshal(e.response)), message); err != nil {
		return err
	}
	change()
	return proto.Unmarshal(must(proto.Marshal(message)), e.response)
}

// relay passes unary calls on to the service. It offers no call port, so it sees them all.
type relay struct {
	address string
	lock    sync.Mutex
	methods map[string]int
}

// newRelay starts a relay. If meddle is not nil, it sees each answer, and may put an error in its place.
func newRelay(t *testing.T, meddle func(exchange) error) *relay {
	service := must(grpc.NewClient(address, grpc.WithTransportCredentials(insecure.NewCredentials())))
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	r := &relay{address: listener.Addr().String(), methods: map[string]int{}}
	server := grpc.NewServer(grpc.UnknownServiceHandler(func(_ any, stream grpc.ServerStream) error {
		method, _ := grpc.MethodFromServerStream(stream)
		headers, _ := metadata.FromIncomingContext(stream.Context())
		ctx := metadata.NewOutgoingContext(stream.Context(), headers)
		request, e := new(emptypb.Empty), exchange{path.Base(method), r.add(path.Base(method), 1), new(emptypb.Empty), ctx, service}
		err := stream.RecvMsg(request)
		if err == nil {
			err = service.Invoke(ctx, method, request, e.response)
		}
		if err == nil && meddle != nil {
			err = meddle(e)
		}
		if err != nil {
			return err
		}
		return stream.SendMsg(e.response)
	}))
	go server.Serve(listener)
	t.Cleanup(func() {
		server.Stop()
		service.Close()
	})
	return r
}

func (r *relay) add(method string, calls int) int {
	r.lock.Lock()
	defer r.lock.Unlock()
	r.methods[method] += calls
	return r.methods[method]
}

func (r *relay) count(method string) int { return r.add(method, 0) }
