// A whole autoscaler for a rack of servers, in one binary that can be linked statically. A program like k3s would run it
// as one goroutine among its controllers.
package main

import (
	"context"
	"flag"
	"log"
	"os"
	"os/signal"
	"syscall"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"stowage.dev/stowage/controller"
)

var (
	kubeconfig = flag.String("kubeconfig", "", "the autoscaler's credentials (default: the pod's)")
	agent      = flag.String("agent-kubeconfig", "", "credentials that may create Nodes (default: the pod's)")
	folder     = flag.String("rack", "rack", "the folder that records which servers are on")
	listen     = flag.String("listen", "", "where to serve /metrics, /healthz and /readyz")
)

func main() {
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := os.MkdirAll(*folder, 0o700); err != nil {
		log.Fatal(err)
	}
	provider := &rack{folder: *folder, cluster: "home", boot: registrar(load(*agent))}
	options := controller.Options{Listen: *listen}
	options.Provision.ConsolidationInterval = 3 * time.Second // a small cluster is quick to look over
	if err := options.Run(ctx, load(*kubeconfig), provider); err != nil {
		log.Fatal(err)
	}
}

func load(path string) *rest.Config {
	config, err := clientcmd.BuildConfigFromFlags("", path)
	if err != nil {
		log.Fatal(err)
	}
	return config
}

// registrar stands in for a server's `k3s agent`. Real servers would boot with the data of cloud.Bootstrap.Render.
func registrar(config *rest.Config) func(context.Context, *corev1.Node) error {
	scheme := runtime.NewScheme()
	if err := corev1.AddToScheme(scheme); err != nil {
		log.Fatal(err)
	}
	config.APIPath, config.GroupVersion = "/api", &corev1.SchemeGroupVersion
	config.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	client, err := rest.RESTClientFor(config)
	if err != nil {
		log.Fatal(err)
	}
	return func(ctx context.Context, node *corev1.Node) error {
		if err := client.Post().Resource("nodes").Body(node).Do(ctx).Error(); !apierrors.IsAlreadyExists(err) {
			return err
		}
		return nil
	}
}
