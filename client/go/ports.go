package proofmill

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	pb "proofmill/internal/v1"
)

const (
	// A worker that cannot be reached delays one call by this much.
	connectTimeout  = 2 * time.Second
	greetingTimeout = 5 * time.Second
	// A fast path that has failed is left alone for so long.
	avoidFor = time.Minute
	// This is less than a worker waits by default, so that it does not close a connection just as it is used.
	maxIdleConnection = 30 * time.Second
)

var errUnreachable = errors.New("the port is out of reach, or is another's")

// ports are the HTTP ports of the workers that a client has had tickets from.
type ports struct {
	// host is the one at which the client reaches the service.
	host string
	// tls is nil if gRPC has none.
	tls         *tls.Config
	connections int
	// alive ends when the client is closed.
	alive context.Context

	// hadNoRoute is whether the last buffer went by gRPC, as the next one then likely will.
	hadNoRoute atomic.Bool

	lock     sync.Mutex
	byWorker map[string]*port
}

// port is a worker's HTTP port or the call port, with its open connections.
type port struct {
	worker, address string
	tls             *tls.Config
	alive           context.Context
	transport       *http.Transport
	lastUsed        time.Time
	avoidedSince    atomic.Pointer[time.Time]
}

// route returns the way to a buffer, which leads through its worker's port if there is a ticket that can be used.
func (p *ports) route(handle string, ticket *pb.Ticket) (way route) {
	defer func() { p.hadNoRoute.Store(way.port == nil) }()
	if ticket == nil || ticket.Tls != (p.tls != nil) {
		return route{handle: handle}
	}
	p.lock.Lock()
	defer p.lock.Unlock()
	worker := workerOf(handle)
	found := p.byWorker[worker]
	if found == nil {
		// Workers come and go. The connections of a port that is forgotten close once they have been idle.
		maps.DeleteFunc(p.byWorker, func(_ string, old *port) bool { return time.Since(old.lastUsed) > avoidFor })
		found = p.newPort(worker, ticket, p.connections)
		p.byWorker[worker] = found
	}
	found.lastUsed = time.Now()
	if found.isAvoided() {
		return route{handle: handle}
	}
	return route{handle, ticket.Token, found}
}

func (p *ports) newPort(worker string, ticket *pb.Ticket, connections int) *port {
	address := net.JoinHostPort(cmp.Or(ticket.Host, p.host), strconv.Itoa(int(ticket.Port)))
	made := &port{worker: worker, address: address, tls: p.tls.Clone(), alive: p.alive}
	if made.tls != nil {
		made.tls.ServerName, made.tls.NextProtos = cmp.Or(ticket.ServerName, p.tls.ServerName, p.host), nil
	}
	// A bare transport uses no proxy and follows no redirect.
	made.transport = &http.Transport{
		DialContext:         made.dial,
		MaxConnsPerHost:     connections,
		MaxIdleConnsPerHost: connections,
		IdleConnTimeout:     maxIdleConnection,
		DisableCompression:  true,
	}
	return made
}

// avoid sends the next transfers by gRPC. A nil port is left as it is.
func (p *port) avoid() {
	if p != nil {
		now := time.Now()
		p.avoidedSince.Store(&now)
	}
}

func (p *port) isAvoided() bool {
	since := p.avoidedSince.Load()
	return since != nil && time.Since(*since) < avoidFor
}

// dial opens a connection, and makes sure that the worker is at its other end. It does not end with the request that
// caused it, so only a failure of the port itself is held against that.
func (p *port) dial(context.Context, string, string) (net.Conn, error) {
	if p.isAvoided() {
		return nil, errUnreachable
	}
	conn, err := p.open(p.alive, connectTimeout, greetingTimeout)
	if err != nil {
		p.avoid()
		return nil, errUnreachable
	}
	return conn, nil
}

func (p *port) open(ctx context.Context, toConnect, toGreet time.Duration) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: toConnect}).DialContext(ctx, "tcp", p.address)
	if err != nil {
		return nil, err
	}
	opened := &link{Conn: conn, forget: context.AfterFunc(ctx, func() { conn.Close() })}
	if p.tls != nil {
		opened.Conn = tls.Client(conn, p.tls)
	}
	if err := p.greet(opened, toGreet); err != nil {
		opened.Close()
		return nil, err
	}
	return opened, nil
}

// url has the same scheme with TLS, which the port adds as it dials.
func (p *port) url(path string) *url.URL {
	return &url.URL{Scheme: "http", Host: p.address, Path: path}
}

func (p *port) greeting() *http.Request {
	return &http.Request{Method: http.MethodHead, URL: p.url("/v1/worker"), Header: http.Header{}}
}

func (p *port) greet(conn net.Conn, timeout time.Duration) error {
	request := p.greeting()
	if err := errors.Join(conn.SetDeadline(time.Now().Add(timeout)), request.Write(conn)); err != nil {
		return err
	}
	response, err := http.ReadResponse(bufio.NewReader(io.LimitReader(conn, 1<<16)), request)
	if err != nil {
		return err
	}
	if response.StatusCode != http.StatusNoContent || response.Header.Get("Proofmill-Worker") != p.worker {
		return errUnreachable
	}
	return conn.SetDeadline(time.Time{})
}

// link is a connection to a port, which closes with its client.
type link struct {
	net.Conn
	forget func() bool
}

func (l *link) Close() error {
	l.forget()
	return l.Conn.Close()
}

// ReadFrom writes a loan with no copy, where net/http would pass it through a buffer of 32 KiB.
func (l *link) ReadFrom(source io.Reader) (int64, error) {
	if limited, isLimited := source.(*io.LimitedReader); isLimited {
		if body, isLoan := limited.R.(*loan); isLoan {
			count, err := body.sendTo(l.Conn, limited.N)
			limited.N -= count
			return count, err
		}
	}
	return io.Copy(l.Conn, source)
}
