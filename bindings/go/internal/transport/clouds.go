package transport

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"net/http"
	"os"
	"sync"
	"time"

	"stowage.dev/stowage/stowagepb"
)

// Clouds keeps connections open, apart for each set of settings. Its zero value is ready.
type Clouds struct{ transports sync.Map }

type settings struct {
	direct         bool
	connectTimeout string
	authorities    string // not the file's name, so that an edit to it is followed
}

// For is a Route.
func (c *Clouds) For(request *stowagepb.HttpRequest) (http.RoundTripper, error) {
	key := settings{direct: request.Direct, connectTimeout: request.ConnectTimeout}
	if request.CaFile != "" {
		text, err := os.ReadFile(request.CaFile)
		if err != nil {
			return nil, err
		}
		key.authorities = "\n" + string(text) // an empty file must not stand for the system's
	}
	if known, found := c.transports.Load(key); found {
		return known.(http.RoundTripper), nil
	}

	timeout, _ := time.ParseDuration(key.connectTimeout) // "inf" is none
	// This speaks HTTP/1.1 alone. Over HTTP/2, a request that times out leaves a connection that may be dead to the next.
	made := &http.Transport{
		DialContext:         (&net.Dialer{Timeout: timeout}).DialContext,
		TLSHandshakeTimeout: timeout,
		TLSClientConfig:     &tls.Config{MinVersion: tls.VersionTLS12},
		MaxIdleConnsPerHost: 16,
		IdleConnTimeout:     time.Minute,
	}
	if !key.direct {
		made.Proxy = http.ProxyFromEnvironment
	}
	if key.authorities != "" {
		made.TLSClientConfig.RootCAs = x509.NewCertPool()
		if !made.TLSClientConfig.RootCAs.AppendCertsFromPEM([]byte(key.authorities)) {
			return nil, fmt.Errorf("%s holds no certificate", request.CaFile)
		}
	}
	known, _ := c.transports.LoadOrStore(key, made)
	return known.(http.RoundTripper), nil
}
