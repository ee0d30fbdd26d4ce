package proofmill

import (
	"context"
	"math"
	"unsafe"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pb "proofmill/internal/v1"
)

// Shared is a slice that a service on the same host reads in place.
type Shared[T Scalar | Point | ~Blob | ~Cell] struct {
	// Values, or any part of it, may be passed to this package's functions. Leave it unchanged until they return.
	Values []T
	client *Client
	region *region
}

// Share makes count zero values in memory that is shared with the service. For a service on another host, and on
// other systems than Linux, they are in ordinary memory.
func Share[T Scalar | Point | ~Blob | ~Cell](ctx context.Context, c *Client, count int) (*Shared[T], error) {
	size := int(unsafe.Sizeof(*new(T)))
	if count < 0 || count > math.MaxInt/size {
		return nil, invalid("VALUE_OUT_OF_RANGE", "%d is no number of values", count)
	}
	var offer *pb.ShareResponse
	if canShare && count > 0 && isLocal(c.address) {
		err := c.withRetries(ctx, func(ctx context.Context) (err error) {
			offer, err = c.askNearby(ctx, count*size)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	if offer == nil {
		return &Shared[T]{Values: make([]T, count)}, nil
	}
	made, err := c.openRegion(ctx, offer, count*size)
	if err != nil {
		return nil, err
	}
	c.regions.add(made)
	return &Shared[T]{unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(made.memory))), count), c, made}, nil
}

// IsShared reports whether the service reads the values in place. That ends with the client, or with the worker that
// shares them. They then stay usable, as ordinary memory.
func (s *Shared[T]) IsShared() bool { return s.region != nil && !s.region.isLost.Load() }

// Close frees the values. No part of them may be used afterwards, or be in use by a call.
func (s *Shared[T]) Close() error {
	closing := s.region
	if s.Values, s.region = nil, nil; closing == nil {
		return nil
	}
	s.client.regions.remove(closing)
	return closing.free()
}

// askNearby asks for a region at the service's Unix socket. The offer is nil if that socket is out of reach.
func (c *Client) askNearby(ctx context.Context, size int) (*pb.ShareResponse, error) {
	if isUnix(c.address) {
		return c.askToShare(ctx, size)
	}
	var known, found pb.GetLocalAddressResponse
	if err := c.call(ctx, "Data/GetLocalAddress", &pb.GetLocalAddressRequest{}, &known); err != nil || !isUnix(known.Address) {
		return nil, err
	}
	nearby, err := New(known.Address, Options{Affinity: c.placement.Affinity, Device: c.placement.Device, Connections: 1})
	if err != nil {
		return nil, err
	}
	defer nearby.Close()
	// A tunnel or a container also looks local, and then the socket is missing or is another service's.
	if nearby.call(ctx, "Data/GetLocalAddress", &pb.GetLocalAddressRequest{}, &found) != nil || found.Instance != known.Instance {
		return nil, ctx.Err()
	}
	return nearby.askToShare(ctx, size)
}

// askToShare asks for a region over a Unix socket. The offer is nil if the service has no worker on this host.
func (c *Client) askToShare(ctx context.Context, size int) (*pb.ShareResponse, error) {
	var offer pb.ShareResponse
	err := c.call(ctx, "Data/Share", &pb.ShareRequest{SizeBytes: uint64(size), Placement: c.placement}, &offer)
	if status.Code(err) == codes.PermissionDenied && fromCall(err, c.address).Reason == "NOT_LOCAL" {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return &offer, nil
}
