//go:build tools

// These imports keep the versions of protoc's plug-ins in go.mod.

package main

import (
	_ "google.golang.org/grpc/cmd/protoc-gen-go-grpc"
	_ "google.golang.org/protobuf/cmd/protoc-gen-go"
)
