// Package keys has what the stored keys of both proof systems share: their options, and their client data.
package keys

import (
	"bytes"
	"encoding/binary"

	"proofmill/gnark/internal/circuit"
	"proofmill/gnark/internal/failure"
	"proofmill/internal/bridge"
)

// Option changes how a key is stored.
type Option func(*bridge.Artifact)

// Named returns the option that gives a key a name.
func Named(name string) Option { return func(artifact *bridge.Artifact) { artifact.Name = name } }

// With returns an artifact with the options applied.
func With(artifact bridge.Artifact, options []Option) bridge.Artifact {
	for _, option := range options {
		option(&artifact)
	}
	return artifact
}

// ClientData returns the bytes with which a packed key ends: its circuit's digest, and then those parts of the verifying
// key that the service does not return. Each part is a pointer or a slice, and has a size that the circuit determines.
func ClientData(digest circuit.Digest, parts []any) (data []byte, err error) {
	data = digest[:]
	for _, part := range parts {
		if data, err = binary.Append(data, binary.LittleEndian, part); err != nil {
			return nil, err
		}
	}
	return data, nil
}

// ReadClientData fills the parts that [ClientData] was given. It refuses the data of another circuit.
func ReadClientData(data []byte, digest circuit.Digest, parts []any) error {
	data, isOurs := bytes.CutPrefix(data, digest[:])
	if !isOurs {
		return failure.Mismatch("it was uploaded with another circuit, or by another client")
	}
	for _, part := range parts {
		read, err := binary.Decode(data, binary.LittleEndian, part)
		if err != nil {
			return failure.Malformed()
		}
		data = data[read:]
	}
	return nil
}
