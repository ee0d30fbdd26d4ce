package proofmill

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
)

// errRefused is any answer but the expected one. The range then goes by gRPC, whose error says why, if there is one.
var errRefused = errors.New("the worker refused a range")

// route is the way to one buffer. Its port is nil where there is only gRPC.
type route struct {
	handle string
	token  string
	port   *port
}

// move sends or fetches pieces over the port's connections, front first, and returns those that it could not.
func (r route) move(ctx context.Context, transfer func(route, context.Context, piece) error, pieces []piece) []piece {
	if r.port == nil {
		return pieces
	}
	// Each range costs the worker a turn at Python's lock, but the operation can only start on whole ones.
	queue := queued(pieces, min(max(sizeOf(pieces)>>24, 2), 8)<<20)
	left := make([][]piece, r.port.transport.MaxConnsPerHost)
	var hasFailed atomic.Bool
	var lanes sync.WaitGroup
	for lane := range left {
		lanes.Add(1)
		go func() {
			defer lanes.Done()
			for next := range queue {
				if hasFailed.Load() || r.tryTwice(ctx, transfer, next) != nil {
					hasFailed.Store(true)
					left[lane] = append(left[lane], next)
				}
			}
		}()
	}
	lanes.Wait()
	return slices.SortedFunc(slices.Values(slices.Concat(left...)), func(a, b piece) int { return cmp.Compare(a.offset, b.offset) })
}

// tryTwice moves a range, and does so again if it is cut off or silent.
func (r route) tryTwice(ctx context.Context, transfer func(route, context.Context, piece) error, part piece) (err error) {
	for range 2 {
		limited, cancel := context.WithTimeout(ctx, bulkPingTimeout)
		err = transfer(r, limited, part)
		cancel()
		if err == nil || errors.Is(err, errRefused) {
			break
		}
	}
	return err
}

func (r route) put(ctx context.Context, part piece) error {
	request, body := r.request(ctx, http.MethodPut), &loan{data: part.data}
	defer body.Close()
	request.Body, request.ContentLength = body, int64(len(part.data))
	request.Header.Set("Content-Range", fmt.Sprintf("bytes %d-%d/*", part.offset, part.offset+len(part.data)-1))
	response, err := r.port.transport.RoundTrip(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusNoContent {
		return errRefused
	}
	return nil
}

func (r route) get(ctx context.Context, part piece) error {
	request := r.request(ctx, http.MethodGet)
	request.Header.Set("Range", fmt.Sprintf("bytes=%d-%d", part.offset, part.offset+len(part.data)-1))
	response, err := r.port.transport.RoundTrip(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusPartialContent || response.ContentLength != int64(len(part.data)) {
		return errRefused
	}
	_, err = io.ReadFull(response.Body, part.data)
	return err
}

func (r route) request(ctx context.Context, method string) *http.Request {
	target := r.port.url("/v1/buffers/" + r.handle)
	request := &http.Request{Method: method, URL: target, Header: http.Header{"Authorization": {"Bearer " + r.token}}}
	return request.WithContext(ctx)
}

// loan is a request's body in the caller's memory. net/http may read a body after the request has failed, by when the
// caller may have changed or unmapped that memory, so Close waits for any read and allows no more.
type loan struct {
	lock sync.Mutex
	data []byte
}

func (l *loan) Read(target []byte) (int, error) {
	l.lock.Lock()
	defer l.lock.Unlock()
	if len(l.data) == 0 {
		return 0, io.EOF
	}
	count := copy(target, l.data)
	l.data = l.data[count:]
	return count, nil
}

// sendTo writes up to limit bytes from where they lie.
func (l *loan) sendTo(conn io.Writer, limit int64) (int64, error) {
	l.lock.Lock()
	defer l.lock.Unlock()
	count, err := conn.Write(l.data[:min(int64(len(l.data)), limit)])
	l.data = l.data[count:]
	return int64(count), err
}

func (l *loan) Close() error {
	l.lock.Lock()
	defer l.lock.Unlock()
	l.data = nil
	return nil
}
