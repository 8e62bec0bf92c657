package stowage_test

import (
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"k8s.io/client-go/rest"

	"stowage.dev/stowage"
	"stowage.dev/stowage/controller"
)

// test/cluster/test_go.py runs the controller on a real control plane.

// A signalLog closes seen at the first line that holds its words.
type signalLog struct {
	words string
	seen  chan struct{}
	once  sync.Once
}

func (l *signalLog) Write(line []byte) (int, error) {
	if strings.Contains(string(line), l.words) {
		l.once.Do(func() { close(l.seen) })
	}
	return len(line), nil
}

func statusOf(pages *controller.Pages, path string) int {
	reply := httptest.NewRecorder()
	pages.ServeHTTP(reply, httptest.NewRequest("GET", path, nil))
	return reply.Code
}

func TestTheControllerReachesItsServerAsTheConfigSays(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(reply http.ResponseWriter, request *http.Request) {
		equal(t, "the credentials", request.Header.Get("Authorization"), "Bearer key")
		equal(t, "whether "+request.URL.Path+" has the prefix", strings.HasPrefix(request.URL.Path, "/proxy/"), true)
		reply.WriteHeader(http.StatusForbidden)
		reply.Write([]byte(`{"kind": "Status", "message": "not today"}`))
	}))
	defer server.Close()
	config := &rest.Config{Host: server.URL + "/proxy/", BearerToken: "key", Transport: server.Client().Transport, Timeout: time.Nanosecond}
	logged := &signalLog{words: "not today", seen: make(chan struct{})}
	options := controller.Options{Pages: new(controller.Pages), Logger: slog.New(slog.NewTextHandler(logged, nil))}
	equal(t, "the health before the run", statusOf(options.Pages, "/healthz"), 503)

	ctx, stop := context.WithTimeout(t.Context(), 2*time.Minute)
	defer stop()
	ended := make(chan error)
	go func() { ended <- options.Run(ctx, config, new(careless)) }()
	select {
	case <-logged.seen:
	case err := <-ended:
		t.Fatal("the refusal was not logged, and the run ended with ", err)
	}
	for path, status := range map[string]int{"/healthz": 200, "/metrics": 200, "/readyz": 200, "/other": 404} {
		equal(t, path, statusOf(options.Pages, path), status)
	}
	stop()
	equal(t, "the end", <-ended, nil)
	equal(t, "the health after the run", statusOf(options.Pages, "/healthz"), 503)
}

func TestTheControllerRefusesWhatItCannotRunWith(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	ctx, config, provider := t.Context(), &rest.Config{Host: server.URL}, new(careless)
	isKind(t, controller.Run(ctx, nil, provider), stowage.ErrInvalid, "no host")
	isKind(t, controller.Run(ctx, config, nil), stowage.ErrInvalid, "provider is nil")
	isKind(t, controller.Options{Steering: "gently"}.Run(ctx, config, provider), stowage.ErrInvalid, "Steering", "Reserve")
	isKind(t, controller.Options{Lease: "no-namespace"}.Run(ctx, config, provider), stowage.ErrInvalid, "lease")
	if err := (controller.Options{Listen: server.Listener.Addr().String()}).Run(ctx, config, provider); err == nil {
		t.Error("it ran though its port is taken")
	}
}
