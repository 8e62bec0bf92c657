package main

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"
	"sigs.k8s.io/karpenter/pkg/controllers/provisioning/scheduling"
	"sigs.k8s.io/karpenter/pkg/controllers/state"
	"sigs.k8s.io/karpenter/pkg/events"
	"sigs.k8s.io/karpenter/pkg/operator/injection"
	"sigs.k8s.io/karpenter/pkg/operator/options"
	"sigs.k8s.io/karpenter/pkg/utils/nodepool"
)

type solution struct {
	scheduling.Results
	elapsed  time.Duration
	timedOut bool
}

// solve makes the calls that Karpenter's provisioner makes for one batch, with its default options. The timed span
// is NewTopology, NewScheduler and Solve.
func solve(w *workload, c *catalog, limit time.Duration, workers int) (*solution, error) {
	c.registerLabels()
	nodepool.OrderByWeight(w.pools)
	instanceTypes := map[string][]*cloudprovider.InstanceType{}
	for _, pool := range w.pools {
		instanceTypes[pool.Name] = c.instanceTypes(pool)
	}
	api, wall := emptyCluster{}, clock.RealClock{}
	cluster := state.NewCluster(wall, api, nil)
	opts := []scheduling.Options{
		scheduling.DisableReservedCapacityFallback,
		scheduling.NumConcurrentReconciles(workers),
		scheduling.MinValuesPolicy(options.MinValuesPolicyStrict),
	}
	pods := slices.Clone(w.pods) // Solve sorts them in place
	runtime.GC()                 // the garbage of reading is not Karpenter's to collect

	ctx, cancel := context.WithTimeout(controllerContext(), limit)
	defer cancel()
	start := time.Now()
	topology, err := scheduling.NewTopology(ctx, api, cluster, nil, w.pools, instanceTypes, pods, opts...)
	if err != nil {
		return nil, err
	}
	scheduler := scheduling.NewScheduler(ctx, api, w.pools, cluster, nil, topology, instanceTypes, w.daemons,
		noEvents{}, wall, nil, nil, opts...)
	results, err := scheduler.Solve(ctx, pods)
	elapsed := time.Since(start)

	timedOut := errors.Is(err, context.DeadlineExceeded)
	if err != nil && !timedOut {
		return nil, err
	}
	return &solution{results, elapsed, timedOut}, nil
}

func controllerContext() context.Context {
	ctx := log.IntoContext(context.Background(), logr.Discard())
	ctx = injection.WithControllerName(ctx, "provisioner")
	return options.ToContext(ctx, &options.Options{
		PreferencePolicy:  options.PreferencePolicyRespect,
		MinValuesPolicy:   options.MinValuesPolicyStrict,
		IgnoreDRARequests: true,
		FeatureGates:      options.FeatureGates{ReservedCapacity: true},
	})
}

// emptyCluster answers at no cost. controller-runtime's fake client would charge its own JSON work to the solve.
type emptyCluster struct{ client.Client }

func (emptyCluster) List(_ context.Context, list client.ObjectList, _ ...client.ListOption) error {
	if _, ok := list.(*corev1.PodList); !ok {
		return fmt.Errorf("listing a %T is not supported", list)
	}
	return nil
}

func (emptyCluster) Get(_ context.Context, _ client.ObjectKey, object client.Object, _ ...client.GetOption) error {
	return fmt.Errorf("getting a %T is not supported", object)
}

type noEvents struct{}

func (noEvents) Publish(...events.Event) {}
