// Where the daemon is, and what the worker shows it.

package main

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"flag"
	"fmt"
	"net"
	"os"
	"regexp"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
)

type Access struct {
	Server                 string
	TokenFile              string
	TLSCA, TLSCert, TLSKey string
	Insecure               bool
}

// DeclareFlags gives it the flags of `coppice worker`, with the same variables as their defaults.
func (a *Access) DeclareFlags() {
	server := os.Getenv("COPPICE_SERVER")
	if server == "" {
		server = "127.0.0.1:7411"
	}
	flag.StringVar(&a.Server, "server", server, "the daemon, as HOST:PORT or unix:PATH")
	flag.StringVar(&a.TokenFile, "token-file", os.Getenv("COPPICE_TOKEN_FILE"), "or set $COPPICE_TOKEN")
	flag.StringVar(&a.TLSCA, "tls-ca", os.Getenv("COPPICE_TLS_CA"), "the daemon's authority; turns TLS on")
	flag.StringVar(&a.TLSCert, "tls-cert", os.Getenv("COPPICE_TLS_CERT"), "for mutual TLS")
	flag.StringVar(&a.TLSKey, "tls-key", os.Getenv("COPPICE_TLS_KEY"), "for mutual TLS")
	insists := os.Getenv("COPPICE_INSECURE")
	flag.BoolVar(&a.Insecure, "insecure", insists != "" && insists != "0", "send the token without TLS")
}

func (a Access) dialOptions() ([]grpc.DialOption, error) {
	transport, err := a.transport()
	if err != nil {
		return nil, err
	}
	options := []grpc.DialOption{transport}
	token, err := a.token()
	if token != "" {
		options = append(options, grpc.WithPerRPCCredentials(bearer(token)))
	}
	return options, err
}

// token is empty if there is none.
func (a Access) token() (string, error) {
	token := os.Getenv("COPPICE_TOKEN")
	if a.TokenFile != "" {
		text, err := os.ReadFile(a.TokenFile)
		if err != nil {
			return "", err
		}
		token = string(text)
	} else if token == "" {
		return "", nil
	}
	token = strings.TrimSpace(strings.TrimPrefix(token, "\ufeff"))
	if !regexp.MustCompile(`^[!-~]+$`).MatchString(token) {
		return "", errors.New("the token is empty, or has characters that no token has")
	}
	if a.TLSCA == "" && !a.Insecure && !isLocal(a.Server) {
		return "", fmt.Errorf("the token would go to %s in the clear: give --tls-ca, or --insecure", a.Server)
	}
	return token, nil
}

func (a Access) transport() (grpc.DialOption, error) {
	if (a.TLSCert == "") != (a.TLSKey == "") || (a.TLSCert != "" && a.TLSCA == "") {
		return nil, errors.New("--tls-cert and --tls-key go together, and need --tls-ca")
	}
	if a.TLSCA == "" || strings.HasPrefix(a.Server, "unix:") {
		return grpc.WithTransportCredentials(insecure.NewCredentials()), nil
	}
	authority, err := os.ReadFile(a.TLSCA)
	if err != nil {
		return nil, err
	}
	config := &tls.Config{RootCAs: x509.NewCertPool()}
	if !config.RootCAs.AppendCertsFromPEM(authority) {
		return nil, fmt.Errorf("%s is no PEM file", a.TLSCA)
	}
	if a.TLSCert != "" {
		own, err := tls.LoadX509KeyPair(a.TLSCert, a.TLSKey)
		if err != nil {
			return nil, err
		}
		config.Certificates = []tls.Certificate{own}
	}
	return grpc.WithTransportCredentials(credentials.NewTLS(config)), nil
}

func isLocal(server string) bool {
	host, _, _ := net.SplitHostPort(server)
	return strings.HasPrefix(server, "unix:") || strings.EqualFold(host, "localhost") ||
		net.ParseIP(host).IsLoopback()
}

type bearer string

func (secret bearer) GetRequestMetadata(context.Context, ...string) (map[string]string, error) {
	return map[string]string{"authorization": "Bearer " + string(secret)}, nil
}

// RequireTransportSecurity is false, since Access.token has decided that already.
func (bearer) RequireTransportSecurity() bool { return false }
