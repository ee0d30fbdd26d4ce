package proofmill

import (
	"bufio"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"slices"

	"google.golang.org/grpc"

	"proofmill/internal/bridge"
	pb "proofmill/internal/v1"
)

const uploadChunkBytes = 2 << 20

// store uploads an artifact unless the service has it. The bytes are made once to be hashed and again to be sent, so
// that they are never all in memory.
func (c *Client) store(ctx context.Context, artifact bridge.Artifact) (string, error) {
	first := &pb.UploadArtifactRequest{Kind: artifact.Kind, Params: map[string]string{}, Name: artifact.Name, Placement: c.placement}
	line := "proofmill " + artifact.Kind
	for _, param := range artifact.Params {
		first.Params[param.Name], line = param.Value, line+" "+param.Value
	}
	digest := sha256.New()
	digest.Write([]byte(line + "\n"))
	err := inChunks(artifact.Write, func(chunk []byte) error {
		digest.Write(chunk)
		first.SizeBytes += uint64(len(chunk))
		return ctx.Err()
	})
	if err != nil {
		return "", fromCall(err, c.address)
	}
	id := fmt.Sprintf("sha256:%x", digest.Sum(nil))

	known, err := c.artifact(ctx, id)
	if errors.Is(err, ErrNotFound) {
		var response pb.UploadArtifactResponse
		err = c.withRetries(ctx, func(ctx context.Context) error { return c.stream(ctx, first, artifact.Write, &response) })
		return response.GetArtifact().GetId(), err
	}
	// To name it takes a right that a caller may lack who only wants to use it.
	if err == nil && artifact.Name != "" && !slices.Contains(known.GetNames(), artifact.Name) {
		err = c.NameArtifact(ctx, id, artifact.Name, false)
	}
	return id, err
}

// stream makes one attempt at Data.UploadArtifact.
func (c *Client) stream(ctx context.Context, first *pb.UploadArtifactRequest, write func(io.Writer) error, response any) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	stream, err := c.bulk[0].NewStream(ctx, &grpc.StreamDesc{ClientStreams: true}, "/proofmill.v1.Data/UploadArtifact")
	if err != nil {
		return err
	}
	if err = stream.SendMsg(first); err == nil {
		err = inChunks(write, func(chunk []byte) error { return stream.SendMsg(&pb.UploadArtifactRequest{Data: chunk}) })
	}
	if err == nil {
		err = stream.SendMsg(&pb.UploadArtifactRequest{Last: true})
	}
	return finish(stream, err, response)
}

// inChunks hands all that write writes to take, in chunks that fit a message. It stops at take's first error.
func inChunks(write func(io.Writer) error, take chunkTaker) error {
	buffered := bufio.NewWriterSize(take, uploadChunkBytes)
	if err := write(buffered); err != nil {
		return err
	}
	return buffered.Flush()
}

// chunkTaker is a writer that cuts long writes, which a bufio.Writer passes on whole.
type chunkTaker func(chunk []byte) error

func (take chunkTaker) Write(data []byte) (written int, err error) {
	for chunk := range slices.Chunk(data, uploadChunkBytes) {
		if err := take(chunk); err != nil {
			return written, err
		}
		written += len(chunk)
	}
	return written, nil
}
