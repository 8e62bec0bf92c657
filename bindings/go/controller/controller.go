// Package controller runs a whole autoscaler in your process. It is the controller of `stowage run`: it elects a leader,
// watches the cluster, buys machines, steers pods to them, and drains those that are not needed.
//
//	config, err := rest.InClusterConfig()
//	...
//	provider, err := cloud.Open("/etc/stowage/providers.yaml") // or one of your own
//	...
//	err = controller.Run(ctx, config, provider)
//
// The cluster needs deploy/crds.yaml and a NodePool, and config the rights of deploy/rbac.yaml.
package controller

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"
	"k8s.io/client-go/rest"

	"stowage.dev/stowage"
	"stowage.dev/stowage/cloud"
	"stowage.dev/stowage/internal/abi"
	"stowage.dev/stowage/internal/bridge"
	"stowage.dev/stowage/internal/transport"
	"stowage.dev/stowage/internal/wire"
	"stowage.dev/stowage/stowagepb"
)

// Options tune the controller. A field that is zero is as in `stowage run`, but for Listen.
type Options struct {
	// Logger defaults to slog.Default().
	Logger *slog.Logger
	// Listen is where to serve /metrics, /healthz and /readyz, such as ":8080". By default no port is opened.
	Listen string
	// Pages serves the same from a server of your own.
	Pages *Pages

	// Join says how the machines of a provider of your own join. With it, each launch brings a ticket.
	Join cloud.Bootstrap
	// Lease, as "namespace/name", is held by the one replica that acts.
	Lease         string
	LeaseDuration time.Duration
	Steering      Steering
	// DryRun changes nothing, and logs what would be done.
	DryRun bool
	// HomeRegion and Cheapest are as in stowage.Input.
	HomeRegion string
	Cheapest   bool
	// Provision holds the effort, the timers, and which savings are worth an eviction.
	Provision stowage.ProvisionOptions
}

// Steering is how a new node is kept for the pods that were planned for it. docs/controller.md compares the ways.
type Steering string

const (
	Reserve    Steering = "Reserve" // the default
	Nominate   Steering = "Nominate"
	Bind       Steering = "Bind"
	NoSteering Steering = "None"
)

// Run is [Options.Run] with the defaults.
func Run(ctx context.Context, config *rest.Config, provider cloud.Provider) error {
	return Options{}.Run(ctx, config, provider)
}

// Run returns nil once ctx has ended, the calls under way have returned and the lease is handed back. It fails only if
// it cannot start; later errors, and a provider's panics, are logged and tried again.
//
// Any number of replicas may run. Stopping or dying is safe at any point, as the next leader takes over.
func (o Options) Run(ctx context.Context, config *rest.Config, provider cloud.Provider) error {
	logger := cmp.Or(o.Logger, slog.Default())
	options, err := wire.Encode(o, &stowagepb.ControllerOptions{Driver: o.Provision.Message()})
	if err != nil {
		return abi.Invalid(err.Error())
	}
	var route transport.Route
	if options.Server, route, err = reach(config); err != nil {
		return err
	}

	// The library ends its own calls. It still needs the API server after ctx has ended, to hand the lease back.
	lasting := context.WithoutCancel(ctx)
	running := new(abi.Controller)
	panicked := func(err error) { logger.ErrorContext(lasting, err.Error()) }
	bound, err := bridge.Bind(running.Within(lasting), provider, panicked)
	if err != nil {
		return err
	}
	err = running.Open(options, bound, &abi.Responder{
		Context: lasting,
		Answer: func(ctx context.Context, call *abi.Call) (proto.Message, error) {
			return transport.Answer(ctx, call, route, logger)
		},
		Panicked: func(question abi.Question, err error) {
			if question != abi.Log { // or the logger would panic again
				panicked(err)
			}
		},
	})
	if err != nil {
		return err
	}
	defer running.Close()

	pages := cmp.Or(o.Pages, new(Pages))
	pages.running.Store(running)
	if o.Listen != "" {
		server, err := pages.listen(o.Listen)
		if err != nil {
			return err
		}
		defer server.Close()
	}
	return running.Run(ctx)
}

// reach takes only the transport of config's client, as its timeout would cut the watches short.
func reach(config *rest.Config) (server string, _ transport.Route, _ error) {
	if config == nil || config.Host == "" {
		return "", nil, abi.Invalid("the rest.Config names no host")
	}
	address, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return "", nil, abi.Invalid(err.Error())
	}
	client, err := rest.HTTPClientFor(config)
	if err != nil {
		return "", nil, abi.Invalid(err.Error())
	}
	carrier := cmp.Or(client.Transport, http.DefaultTransport)
	return strings.TrimSuffix(address.String(), "/"), func(*stowagepb.HttpRequest) (http.RoundTripper, error) { return carrier, nil }, nil
}
