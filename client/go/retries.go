package proofmill

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
)

const (
	firstPause   = 20 * time.Millisecond
	longestPause = 2 * time.Second
	// Long enough to get past a replica that has just stopped, and short enough to report a wrong address soon.
	firstContact = 2 * time.Second
)

// history is what the tries of one request have in common.
type history struct {
	requestID string
	// faults is how many device faults the request has met, so that its input cannot bring down worker after worker.
	faults int
	// hasFailed tells whether any try has, which may have made a handle that nobody learnt of.
	hasFailed bool
}

func newRequestID() string { return fmt.Sprintf("%016x", rand.Uint64()) }

// withRetries runs attempt until it succeeds, or trying again cannot help. Each try sends all its own data.
func (c *Client) withRetries(ctx context.Context, attempt func(context.Context) error) error {
	return c.retry(ctx, &history{requestID: newRequestID()}, nil, attempt)
}

// retry is withRetries for a request of several calls. No try can bring back one of the handles in held.
func (c *Client) retry(ctx context.Context, past *history, held []string, attempt func(context.Context) error) error {
	ctx = metadata.AppendToOutgoingContext(c.authorized(ctx), "x-request-id", past.requestID)
	began, paused := time.Now(), time.Duration(0)
	for pause := firstPause; !c.isClosed.Load(); pause = min(2*pause, longestPause) {
		err := attempt(metadata.AppendToOutgoingContext(ctx, "proofmill-device-faults", strconv.Itoa(past.faults)))
		if err == nil {
			c.hasAnswered.Store(true)
			return nil
		}
		failure := fromCall(err, c.address)
		past.hasFailed = true
		if failure.Reason != nameOf(failure.Code) {
			c.hasAnswered.Store(true)
		}
		if failure.Reason == "DEVICE_FAULT" {
			past.faults++
		}
		isHopeless := past.faults > 1 || slices.Contains(held, failure.Metadata["handle"])
		reported, _ := strconv.Atoi(failure.Metadata["device_faults"])
		past.faults = max(past.faults, reported)
		// Callers that were refused together must not come back together.
		wait := max(pause, failure.RetryAfter)
		wait += rand.N(wait / 2)
		paused += wait
		if paused > c.retryFor || endsWithin(ctx, wait) || isHopeless || !c.isTransient(failure, time.Since(began)+wait) {
			return failure
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return fromCall(ctx.Err(), c.address)
		}
	}
	return newError(codes.Unavailable, "CLIENT_CLOSED", "this client is closed")
}

// authorized adds the client's token to the calls that are made with ctx.
func (c *Client) authorized(ctx context.Context) context.Context {
	if c.token == "" {
		return ctx
	}
	return metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+c.token)
}

func (c *Client) isTransient(failure *Error, ageAtNextTry time.Duration) bool {
	// A range is sent twice only if it was cut off, and then the worker may have had it after all.
	isDataLost := failure.Metadata["handle"] != "" || failure.Reason == "INCOMPLETE_DATA" || failure.Reason == "ALREADY_WRITTEN"
	mayReturn := !c.isClosed.Load() && (c.hasAnswered.Load() || ageAtNextTry < firstContact)
	return failure.RetryAfter > 0 || isDataLost || (isCutOff(failure.Code) && mayReturn)
}

// isCutOff reports whether a call was cut off. That includes Canceled, which a stopping server or a proxy may send;
// the caller's own cancellation shows in the context.
func isCutOff(code codes.Code) bool { return code == codes.Unavailable || code == codes.Canceled }

func endsWithin(ctx context.Context, wait time.Duration) bool {
	deadline, hasOne := ctx.Deadline()
	return hasOne && time.Until(deadline) <= wait
}
