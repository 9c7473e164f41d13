// The problem's files, fetched once each and kept in memory.

package main

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"

	"google.golang.org/grpc"

	pb "go_verifier/gen/coppicev1"
)

// ReadFile returns one of the problem's files, by its path in the problem's folder.
type ReadFile func(path string) ([]byte, error)

type files struct {
	daemon  pb.WorkerServiceClient
	bundles map[string]*pb.Bundle // By the lease's bundle key.
	blobs   map[string][]byte     // By hash.
}

func newFiles(daemon pb.WorkerServiceClient) *files {
	return &files{daemon, map[string]*pb.Bundle{}, map[string][]byte{}}
}

func (f *files) read(ctx context.Context, lease *pb.Lease, path string) ([]byte, error) {
	bundle, known := f.bundles[lease.BundleKey]
	if !known {
		answer, err := call(ctx, f.daemon.GetBundle, &pb.GetBundleRequest{LeaseToken: lease.Token})
		if err != nil {
			return nil, err
		}
		bundle = answer.Bundle
		f.bundles[lease.BundleKey] = bundle
	}
	for _, list := range [][]*pb.File{bundle.GetFiles(), bundle.GetPrivateFiles()} {
		for _, file := range list {
			if file.Path == path {
				return f.blob(ctx, lease, file.Hash)
			}
		}
	}
	return nil, fmt.Errorf("%w: the problem has no file %s", ErrFatal, path)
}

func (f *files) blob(ctx context.Context, lease *pb.Lease, hash string) ([]byte, error) {
	data, known := f.blobs[hash]
	if known {
		return data, nil
	}
	request := &pb.FetchBlobRequest{LeaseToken: lease.Token, Hash: hash}
	err := retry(ctx, func(trailer grpc.CallOption) error {
		data = nil
		stream, err := f.daemon.FetchBlob(ctx, request, trailer)
		for err == nil {
			var chunk *pb.FetchBlobResponse
			chunk, err = stream.Recv()
			data = append(data, chunk.GetData()...)
		}
		if err == io.EOF {
			return nil
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if got := fmt.Sprintf("%x", sha256.Sum256(data)); got != hash {
		return nil, fmt.Errorf("the blob %s arrived with the hash %s", hash, got)
	}
	f.blobs[hash] = data
	return data, nil
}
