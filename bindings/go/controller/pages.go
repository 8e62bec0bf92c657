package controller

import (
	"cmp"
	"errors"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"stowage.dev/stowage/internal/abi"
)

// Pages is an http.Handler for /metrics, /healthz and /readyz, which docs/monitoring.md describes. Its zero value is
// ready for [Options], and answers 503 while no controller runs.
type Pages struct {
	running atomic.Pointer[abi.Controller]
}

func (p *Pages) ServeHTTP(reply http.ResponseWriter, request *http.Request) {
	text, err := cmp.Or(p.running.Load(), new(abi.Controller)).Page(request.URL.Path)
	switch {
	case errors.Is(err, abi.ErrNotFound):
		http.NotFound(reply, request)
	case err != nil:
		http.Error(reply, err.Error(), http.StatusServiceUnavailable)
	default:
		reply.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8") // Prometheus's, and still plain text
		reply.Write(text)
	}
}

func (p *Pages) listen(address string) (*http.Server, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	server := &http.Server{Handler: p, ReadTimeout: time.Minute, WriteTimeout: time.Minute}
	go server.Serve(listener)
	return server, nil
}
