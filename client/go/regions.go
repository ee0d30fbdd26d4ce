package proofmill

import (
	"context"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"google.golang.org/grpc/codes"

	pb "proofmill/internal/v1"
)

// region is memory that both this process and a worker have mapped.
type region struct {
	handle string
	memory []byte
	// The worker lets go of the region when this socket closes, and closes it when it ends.
	socket net.Conn
	isLost atomic.Bool
}

// openRegion collects and maps the region that the service has offered.
func (c *Client) openRegion(ctx context.Context, offer *pb.ShareResponse, size int) (*region, error) {
	socket, err := new(net.Dialer).DialContext(ctx, "unix", offer.SocketPath)
	if err != nil {
		return nil, c.notHandedOver(ctx, err)
	}
	stopWatching := context.AfterFunc(ctx, func() { socket.Close() })
	memory, err := mapRegion(socket.(*net.UnixConn), offer.Ticket, size)
	stopWatching()
	if err != nil {
		socket.Close()
		return nil, c.notHandedOver(ctx, err)
	}
	opened := &region{handle: offer.Handle, memory: memory, socket: socket}
	forget := context.AfterFunc(c.alive, opened.release)
	go func() {
		// The worker never sends, so this returns when either end closes.
		_, _ = socket.Read(make([]byte, 1))
		forget()
		opened.release()
	}()
	return opened, nil
}

func (c *Client) notHandedOver(ctx context.Context, cause error) error {
	if ctx.Err() != nil {
		return fromCall(ctx.Err(), c.address)
	}
	return newError(codes.Unavailable, "SHARING_FAILED", "the service did not hand over its shared memory: "+cause.Error())
}

// release gives the region back to the worker. Its memory stays mapped here.
func (r *region) release() {
	r.isLost.Store(true)
	r.socket.Close()
}

func (r *region) free() error {
	r.release()
	return unmapRegion(r.memory)
}

// regions are those that a client's caller holds.
type regions struct {
	lock sync.RWMutex
	all  []*region
}

func (r *regions) add(added *region) {
	r.lock.Lock()
	defer r.lock.Unlock()
	r.all = append(r.all, added)
}

func (r *regions) remove(removed *region) {
	r.lock.Lock()
	defer r.lock.Unlock()
	r.all = slices.DeleteFunc(r.all, func(each *region) bool { return each == removed })
}

// locate returns the range of a region in which data lies, or nil if it is in ordinary memory.
func (r *regions) locate(data []byte) *pb.Range {
	r.lock.RLock()
	defer r.lock.RUnlock()
	for _, each := range r.all {
		// An address before the region wraps around to a large offset.
		offset, size := addressOf(data)-addressOf(each.memory), uintptr(len(each.memory))
		if len(data) > 0 && offset < size && uintptr(len(data)) <= size-offset && !each.isLost.Load() {
			return span(each.handle, int(offset), len(data))
		}
	}
	return nil
}

func addressOf(data []byte) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(data))) }
