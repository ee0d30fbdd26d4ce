package proofmill

import (
	"context"
	"slices"
	"sync"
	"time"
)

const (
	// Less than this is as quick inline, where any worker can take the call.
	minStagedBytes = 1 << 20
	// A worker has 256 regions for all its clients.
	maxStages = 16
	// A region counts against the worker's host memory, but making one takes longer than filling it.
	maxIdleStage = 10 * time.Second
)

// stages are the regions through which a client on a Unix socket passes ordinary memory. Each serves one call at a time.
type stages struct {
	lock sync.Mutex
	// idle has the timer that will free each.
	idle map[*region]*time.Timer
	// count includes those that are in use, or being made.
	count        int
	avoidedUntil time.Time
}

// takeStage returns a region of at least size bytes, on the worker that has the call's other regions.
// It returns nil if the call should go another way, which also reports whatever is wrong with the service.
func (c *Client) takeStage(ctx context.Context, size int, shared []string) *region {
	if !canShare || !isUnix(c.address) || size < minStagedBytes {
		return nil
	}
	stage, mayMake := c.stages.take(size)
	if mayMake {
		stage = c.makeStage(ctx, size)
	}
	if stage != nil && slices.ContainsFunc(shared, func(handle string) bool { return workerOf(handle) != workerOf(stage.handle) }) {
		c.stages.put(stage)
		return nil
	}
	return stage
}

func (c *Client) makeStage(ctx context.Context, size int) *region {
	offer, refusal := c.askToShare(ctx, size)
	if offer != nil {
		if stage, err := c.openRegion(ctx, offer, size); err == nil {
			return stage
		}
	}
	c.stages.lock.Lock()
	defer c.stages.lock.Unlock()
	c.stages.count--
	// A refusal may pass, but a worker that is out of reach will stay so.
	if refusal == nil && ctx.Err() == nil {
		c.stages.avoidedUntil = time.Now().Add(avoidFor)
	}
	return nil
}

// take returns the smallest idle region that fits. If none does, it frees them all, and reserves a place for a new one.
func (s *stages) take(size int) (best *region, mayMake bool) {
	s.lock.Lock()
	defer s.lock.Unlock()
	for each := range s.idle {
		if !each.isLost.Load() && len(each.memory) >= size && (best == nil || len(each.memory) < len(best.memory)) {
			best = each
		}
	}
	if best != nil {
		s.idle[best].Stop()
		delete(s.idle, best)
		return best, false
	}
	for each := range s.idle {
		s.freeIdle(each)
	}
	if s.count == maxStages || time.Now().Before(s.avoidedUntil) {
		return nil, false
	}
	s.count++
	return nil, true
}

// put keeps a region for the next call.
func (s *stages) put(stage *region) {
	s.lock.Lock()
	defer s.lock.Unlock()
	s.idle[stage] = time.AfterFunc(maxIdleStage, func() {
		s.lock.Lock()
		defer s.lock.Unlock()
		s.freeIdle(stage)
	})
}

// discard frees a region that is in use.
func (s *stages) discard(stage *region) {
	_ = stage.free()
	s.lock.Lock()
	defer s.lock.Unlock()
	s.count--
}

// freeIdle frees a region, unless a call has taken it. The lock must be held.
func (s *stages) freeIdle(stage *region) {
	if timer, isIdle := s.idle[stage]; isIdle {
		timer.Stop()
		delete(s.idle, stage)
		_ = stage.free()
		s.count--
	}
}

// copyAtOnce copies on as many threads as there are connections, since one is slower than a device's link.
func (c *Client) copyAtOnce(target, source []byte) {
	var copiers sync.WaitGroup
	for part := range queued([]piece{{0, source}}, max(len(source)/len(c.bulk)+1, 1<<20)) {
		copiers.Add(1)
		go func() {
			defer copiers.Done()
			copy(target[part.offset:], part.data)
		}()
	}
	copiers.Wait()
}
