// Calls that ride out a daemon that is down.

package main

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"log"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
)

const (
	callTimeout = pollWait + 10*time.Second
	retryPause  = 500 * time.Millisecond
)

func connect(access Access) (*grpc.ClientConn, error) {
	options, err := access.dialOptions()
	if err != nil {
		return nil, err
	}
	// By default gRPC waits up to two minutes to reconnect, which is longer than a lease lasts.
	soon := backoff.DefaultConfig
	soon.MaxDelay = time.Second
	return grpc.NewClient(access.Server, append(options,
		grpc.WithConnectParams(grpc.ConnectParams{Backoff: soon, MinConnectTimeout: callTimeout}),
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: 30 * time.Second}))...)
}

// call sends a unary request until the daemon answers it or refuses it, or ctx is done.
func call[Request, Response any](
	ctx context.Context,
	rpc func(context.Context, Request, ...grpc.CallOption) (Response, error),
	request Request,
) (response Response, err error) {
	err = retry(ctx, func(trailer grpc.CallOption) (err error) {
		ctx, cancel := context.WithTimeout(ctx, callTimeout)
		defer cancel()
		response, err = rpc(ctx, request, trailer)
		return err
	})
	return response, err
}

// retry repeats try while the daemon cannot be reached. try passes the option on to its RPC.
func retry(ctx context.Context, try func(trailer grpc.CallOption) error) error {
	for first := true; ; first = false {
		var trailer metadata.MD
		err := try(grpc.Trailer(&trailer))
		code := status.Code(err)
		if code != codes.Unavailable && code != codes.DeadlineExceeded && code != codes.Canceled {
			if reasons := trailer.Get("coppice-reason"); err != nil && len(reasons) > 0 {
				return refusal{err, reasons[0]}
			}
			return err
		}
		if first && ctx.Err() == nil {
			log.Printf("waiting for the daemon: %v", err)
		}
		if !sleep(ctx, retryPause) {
			return ctx.Err()
		}
	}
}

type refusal struct {
	error
	reason string
}

// reason is the daemon's ErrorReason without its prefix, or empty for any other error.
func reason(err error) string {
	var refused refusal
	errors.As(err, &refused)
	return refused.reason
}

func tokenRefused(err error) bool { return reason(err) == "BAD_TOKEN" || reason(err) == "FORBIDDEN" }

// sleep returns false, and early, if ctx is done.
func sleep(ctx context.Context, duration time.Duration) bool {
	timer := time.NewTimer(duration)
	defer timer.Stop()
	select {
	case <-ctx.Done():
		return false
	case <-timer.C:
		return true
	}
}

func randomID() string {
	id := make([]byte, 8)
	if _, err := rand.Read(id); err != nil {
		panic(err)
	}
	return hex.EncodeToString(id)
}
