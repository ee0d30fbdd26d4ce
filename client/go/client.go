// Package proofmill moves gnark-crypto's MultiExp, FFT and pairings to a Proofmill service.
package proofmill

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/metadata"

	pb "proofmill/v1"
)

const (
	maxResponseBytes = 8 << 20
	firstPause       = 20 * time.Millisecond
	longestPause     = 2 * time.Second
)

// Options may be left zero. A deadline comes with each call's context.
type Options struct {
	Token string
	TLS   *tls.Config
	// Affinity is a key that keeps calls on one worker, and Device names one.
	Affinity, Device string
	// Connections is how many carry bulk data at once; 4 by default.
	Connections int
	// RetryFor is how long an operation may pause between its tries, in all: a minute by default, and never if negative.
	RetryFor time.Duration
}

// Client is a connection to a service, made on first use. Goroutines may share it.
type Client struct {
	main      *grpc.ClientConn
	lanes     []*grpc.ClientConn
	token     string
	placement *pb.Placement
	retryFor  time.Duration
	// Until it has, an unreachable service is more likely a wrong address than a restart.
	hasAnswered atomic.Bool
}

// New takes HOST:PORT or unix:PATH.
func New(address string, options Options) (*Client, error) {
	transport := insecure.NewCredentials()
	if options.TLS != nil {
		transport = credentials.NewTLS(options.TLS)
	} else if options.Token != "" && !isLocal(address) {
		return nil, invalid("INSECURE_TOKEN", "a token would travel to %s in the clear", address)
	}
	reconnecting := backoff.Config{BaseDelay: 10 * firstPause, Multiplier: 1.6, Jitter: 0.2, MaxDelay: longestPause}
	connections := make([]*grpc.ClientConn, 1+max(1, cmp.Or(options.Connections, 4)))
	for i := range connections {
		var err error
		connections[i], err = grpc.NewClient(address,
			grpc.WithTransportCredentials(transport),
			grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxResponseBytes)),
			grpc.WithConnectParams(grpc.ConnectParams{Backoff: reconnecting, MinConnectTimeout: 20 * time.Second}),
			grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: 10 * time.Second}),
			grpc.WithWriteBufferSize(1<<20),
		)
		if err != nil {
			return nil, invalid("INVALID_SETTING", "%s: %v", address, err)
		}
	}
	return &Client{
		main:      connections[0],
		lanes:     connections[1:],
		token:     strings.TrimSpace(options.Token),
		placement: &pb.Placement{Affinity: options.Affinity, Device: options.Device},
		retryFor:  cmp.Or(options.RetryFor, time.Minute),
	}, nil
}

// Close cancels the calls in flight.
func (c *Client) Close() error {
	c.hasAnswered.Store(false)
	err := c.main.Close()
	for _, lane := range c.lanes {
		err = errors.Join(err, lane.Close())
	}
	return err
}

// persist runs attempt until it succeeds, or trying again cannot help. Each try sends all its own data.
func (c *Client) persist(ctx context.Context, attempt func(context.Context) error) error {
	ctx = metadata.AppendToOutgoingContext(ctx, "x-request-id", fmt.Sprintf("%016x", rand.Uint64()))
	if c.token != "" {
		ctx = metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+c.token)
	}
	var paused time.Duration
	for pause, faults := firstPause, 0; ; pause = min(2*pause, longestPause) {
		err := attempt(metadata.AppendToOutgoingContext(ctx, "proofmill-device-faults", strconv.Itoa(faults)))
		if err == nil {
			c.hasAnswered.Store(true)
			return nil
		}
		failure := typed(err)
		if failure.Reason != "" {
			c.hasAnswered.Store(true)
		}
		if failure.Reason == "DEVICE_FAULT" {
			faults++
		}
		// Callers that were refused together must not come back together.
		wait := max(pause, failure.RetryAfter)
		wait += rand.N(wait / 2)
		if paused += wait; paused > c.retryFor || faults > 1 || !c.mayPass(failure) {
			return failure
		}
		reported, _ := strconv.Atoi(failure.Metadata["device_faults"])
		faults = max(faults, reported)
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return typed(ctx.Err())
		}
	}
}

func (c *Client) mayPass(failure *Error) bool {
	isDataLost := failure.Metadata["handle"] != "" || failure.Reason == "INCOMPLETE_DATA"
	return failure.RetryAfter > 0 || isDataLost || (failure.Code == codes.Unavailable && c.hasAnswered.Load())
}

// call takes a method spelt like "Data/Release".
func (c *Client) call(ctx context.Context, method string, request, response any) error {
	return c.main.Invoke(ctx, "/proofmill.v1."+method, request, response)
}

func isLocal(address string) bool {
	host, _, _ := net.SplitHostPort(address)
	return strings.HasPrefix(address, "unix:") || host == "localhost" || net.ParseIP(host).IsLoopback()
}
