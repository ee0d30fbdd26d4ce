//go:build !linux

package proofmill

import (
	"errors"
	"net"
)

// Only on Linux does the service share memory.
const canShare = false

func mapRegion(*net.UnixConn, []byte, int) ([]byte, error) { return nil, errors.ErrUnsupported }

func unmapRegion([]byte) error { return errors.ErrUnsupported }
