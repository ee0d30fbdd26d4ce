// Package proofmill moves gnark-crypto's MultiExp, FFT and pairings, and the proofs of Ethereum's blobs, to a Proofmill service.
package proofmill

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"regexp"
	"strings"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/proto"

	pb "proofmill/internal/v1"
)

const (
	maxResponseBytes = 8 << 20
	maxConnections   = 64
	pingInterval     = 10 * time.Second
	// A ping waits behind the data that was sent before it. The service allows a minute for each message by default,
	// and a bulk connection may have four in transit, so a shorter wait would drop links that the service still accepts.
	mainPingTimeout = time.Minute
	bulkPingTimeout = 4 * time.Minute
)

var urlScheme = regexp.MustCompile(`^(https?|grpc)://`)

// Options are the settings of a client, and may be left zero. A deadline comes with each call's context.
type Options struct {
	// Token is the bearer token. It is sent in the clear only to this host.
	Token string
	// TLS is the configuration for TCP, and is not used on a Unix socket.
	// An empty configuration trusts the system's authorities.
	TLS *tls.Config
	// Affinity is a key that keeps calls on one worker.
	Affinity string
	// Device is the id or UUID of the device to use.
	Device string
	// Connections is how many connections carry bulk data at once, up to 64; 4 by default.
	Connections int
	// RetryFor is how long an operation may pause between its tries, in all: a minute by default, and never if negative.
	RetryFor time.Duration
}

// Client is a client of one Proofmill service. It connects on first use, and goroutines may share it.
type Client struct {
	address   string
	main      *grpc.ClientConn
	bulk      []*grpc.ClientConn
	token     string
	placement *pb.Placement
	retryFor  time.Duration
	// Until the service has answered once, a failure to connect is likely a wrong address, and is retried briefly.
	hasAnswered atomic.Bool
	isClosed    atomic.Bool

	ports    ports
	callPort callPort
	regions  regions
	stages   stages
	// alive ends with Close, and so do the connections to workers and their shared memory.
	alive context.Context
	end   context.CancelFunc
}

// New creates a client for HOST:PORT or unix:PATH, without connecting yet.
func New(address string, options Options) (*Client, error) {
	if err := options.check(address); err != nil {
		return nil, err
	}
	transport, security := insecure.NewCredentials(), (*tls.Config)(nil)
	if options.TLS != nil && !isUnix(address) {
		transport, security = credentials.NewTLS(options.TLS), options.TLS.Clone()
	}
	reconnecting := backoff.Config{BaseDelay: 10 * firstPause, Multiplier: 1.6, Jitter: 0.2, MaxDelay: longestPause}
	connections := make([]*grpc.ClientConn, 1+cmp.Or(options.Connections, 4))
	for i := range connections {
		pings := keepalive.ClientParameters{Time: pingInterval, Timeout: bulkPingTimeout}
		if i == 0 {
			pings.Timeout = mainPingTimeout
		}
		var err error
		connections[i], err = grpc.NewClient(address,
			grpc.WithTransportCredentials(transport),
			grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxResponseBytes)),
			grpc.WithConnectParams(grpc.ConnectParams{Backoff: reconnecting, MinConnectTimeout: 20 * time.Second}),
			grpc.WithKeepaliveParams(pings),
			grpc.WithWriteBufferSize(1<<20),
		)
		if err != nil {
			return nil, invalid("INVALID_SETTING", "%s: %v", address, err)
		}
	}
	alive, end := context.WithCancel(context.Background())
	return &Client{
		address:   address,
		main:      connections[0],
		bulk:      connections[1:],
		token:     strings.TrimSpace(options.Token),
		placement: &pb.Placement{Affinity: options.Affinity, Device: options.Device},
		retryFor:  cmp.Or(options.RetryFor, time.Minute),
		ports: ports{
			host: hostOf(address), tls: security, connections: len(connections) - 1, alive: alive, byWorker: map[string]*port{},
		},
		stages: stages{idle: map[*region]*time.Timer{}},
		alive:  alive,
		end:    end,
	}, nil
}

// Close cancels the calls in flight. Later ones fail with CLIENT_CLOSED.
func (c *Client) Close() error {
	if c.isClosed.Swap(true) {
		return nil
	}
	c.end()
	err := c.main.Close()
	for _, conn := range c.bulk {
		err = errors.Join(err, conn.Close())
	}
	return err
}

// call makes one unary RPC, at the call port if that is in use. The method is spelt like "Data/Release".
func (c *Client) call(ctx context.Context, method string, request, response any) error {
	path := "/proofmill.v1." + method
	if err := c.callPort.call(ctx, path, request.(proto.Message), response.(proto.Message)); !errors.Is(err, errUnreachable) {
		return err
	}
	var trailer metadata.MD
	err := c.main.Invoke(ctx, path, request, response, grpc.Trailer(&trailer))
	if offers := trailer["proofmill-call-port"]; len(offers) > 0 && !isUnix(c.address) {
		c.callPort.consider(offers[0], &c.ports)
	}
	return err
}

func (o Options) check(address string) error {
	switch {
	case address == "" || urlScheme.MatchString(address):
		return invalid("INVALID_SETTING", "%q is no address; write HOST:PORT or unix:PATH", address)
	case o.Connections < 0 || o.Connections > maxConnections:
		return invalid("VALUE_OUT_OF_RANGE", "bulk data takes from 1 to %d connections", maxConnections)
	case o.Token == "":
		return nil
	case o.TLS == nil && !isLocal(address):
		return invalid("INSECURE_TOKEN", "a token would travel to %s in the clear; set Options.TLS", address)
	case !isVisibleASCII(strings.TrimSpace(o.Token)):
		return invalid("MALFORMED_TOKEN", "the token has a space, or a character that is not ASCII")
	}
	return nil
}

func isVisibleASCII(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return r < '!' || r > '~' })
}

func isUnix(address string) bool { return strings.HasPrefix(address, "unix:") }

// hostOf returns the host in any of gRPC's forms of an address, such as "dns:///HOST:PORT".
func hostOf(address string) string {
	authority := address[strings.LastIndex(address, "/")+1:]
	host, _, err := net.SplitHostPort(authority)
	if isUnix(address) {
		return "localhost"
	} else if err != nil {
		return strings.Trim(authority, "[]")
	}
	return cmp.Or(host, "localhost")
}

func isLocal(address string) bool {
	host, _, _ := net.SplitHostPort(address)
	return isUnix(address) || host == "localhost" || net.ParseIP(host).IsLoopback()
}
