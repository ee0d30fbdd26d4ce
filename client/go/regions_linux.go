package proofmill

import (
	"errors"
	"net"
	"syscall"
)

const canShare = true

// mapRegion trades a ticket for a region's file descriptor, and maps that.
func mapRegion(socket *net.UnixConn, ticket []byte, size int) ([]byte, error) {
	if _, err := socket.Write(ticket); err != nil {
		return nil, err
	}
	control := make([]byte, syscall.CmsgLen(4))
	_, length, _, _, err := socket.ReadMsgUnix(make([]byte, 1), control)
	if err != nil {
		return nil, err
	}
	var descriptors []int
	if messages, _ := syscall.ParseSocketControlMessage(control[:length]); len(messages) == 1 {
		descriptors, _ = syscall.ParseUnixRights(&messages[0])
	}
	if len(descriptors) != 1 {
		return nil, errors.New("no file descriptor came")
	}
	defer syscall.Close(descriptors[0])
	return syscall.Mmap(descriptors[0], 0, size, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_SHARED|syscall.MAP_POPULATE)
}

func unmapRegion(memory []byte) error { return syscall.Munmap(memory) }
