// These tests need the service that PROOFMILL_SERVER, PROOFMILL_SOCKET, PROOFMILL_TOKEN and PROOFMILL_TLS_CA (a path) describe.
// PROOFMILL_TLS_CERT and PROOFMILL_TLS_KEY may name a client certificate.
package proofmill_test

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"os"
	"testing"

	"proofmill"
)

var address = os.Getenv("PROOFMILL_SERVER")

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func errorOf[T any](_ T, err error) error { return err }

func options() proofmill.Options {
	options := proofmill.Options{Token: os.Getenv("PROOFMILL_TOKEN")}
	if path := os.Getenv("PROOFMILL_TLS_CA"); path != "" {
		options.TLS = &tls.Config{RootCAs: x509.NewCertPool()}
		options.TLS.RootCAs.AppendCertsFromPEM(must(os.ReadFile(path)))
	}
	if path := os.Getenv("PROOFMILL_TLS_CERT"); path != "" {
		options.TLS.Certificates = []tls.Certificate{must(tls.LoadX509KeyPair(path, os.Getenv("PROOFMILL_TLS_KEY")))}
	}
	return options
}

func connect(t *testing.T, address string, options proofmill.Options) *proofmill.Client {
	client := must(proofmill.New(address, options))
	t.Cleanup(func() { client.Close() })
	return client
}

func live(t *testing.T) *proofmill.Client { return connect(t, address, options()) }

func refused(t *testing.T, err error, reason string, kinds ...error) *proofmill.Error {
	t.Helper()
	var failure *proofmill.Error
	if !errors.As(err, &failure) || failure.Reason != reason {
		t.Fatalf("%#v came where %s was expected", err, reason)
	}
	for _, kind := range kinds {
		if !errors.Is(err, kind) {
			t.Errorf("%s is not %q", reason, kind)
		}
	}
	return failure
}
