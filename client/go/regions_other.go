//go:build !linux

package proofmill

import (
	"errors"
	"net"
)

// The service runs on Linux, so on any other system it is in a virtual machine or on another host.
const canShare = false

func mapRegion(*net.UnixConn, []byte, int) ([]byte, error) { return nil, errors.ErrUnsupported }

func unmapRegion([]byte) error { return errors.ErrUnsupported }
