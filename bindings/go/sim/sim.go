// Package sim shows how a cluster would fare over time. It runs the autoscaler on a fake cloud in virtual time, beside a
// model of kube-scheduler.
//
//	report, err := sim.Run(ctx, catalog, stowage.Input{Objects: []runtime.Object{deployment}}, []byte(`
//	duration: 6h
//	events: [{at: 1h, scale: {workload: default/web, replicas: 40}}]`))
//	...
//	fmt.Println(report.End().Cost, report.PendingP99)
package sim

import (
	"context"
	"time"

	"stowage.dev/stowage"
	"stowage.dev/stowage/internal/wire"
	"stowage.dev/stowage/stowagepb"
)

// A Report is the same for the same input and scenario.
type Report struct {
	Samples []Sample
	Pods    int64 // that ever existed, each counted once with its successors
	// Over those pods, of all the time that each spent pending.
	PendingMedian time.Duration
	PendingP99    time.Duration
	PendingMax    time.Duration

	RefusedPlacements int64 // the node was not ready, had no room, or did not suit the pod
	RefusedEvictions  int64 // by a pod disruption budget
	UnservedPods      int64 // that were pending when they ended, or when the run did

	Warnings []string // of the input, and of why pods wait for good
}

// A Sample is the cluster at one time.
type Sample struct {
	At           time.Duration // from the start
	Machines     int64
	RunningPods  int64 // neither count takes in daemon pods
	PendingPods  int64
	PricePerHour stowage.Money `wire:"price_nanos_per_hour"`
	// BootingPricePerHour is the part of that for machines that have yet to boot.
	BootingPricePerHour stowage.Money `wire:"booting_price_nanos_per_hour"`

	// These are totals since the start.
	Cost      stowage.Money `wire:"cost_nanos"`
	Launches  int64
	Evictions int64
	LostPods  int64 // whose machine the cloud took
}

// End is the last sample, which has the totals.
func (r Report) End() Sample {
	if len(r.Samples) == 0 {
		return Sample{}
	}
	return r.Samples[len(r.Samples)-1]
}

// Run replays a scenario, in the YAML or JSON of docs/simulator.md. The catalog is what the cloud sells. The cluster
// starts with no nodes, and with all the input's pods pending.
func Run(ctx context.Context, catalog *stowage.Catalog, input stowage.Input, scenario []byte) (Report, error) {
	report, err := stowage.Simulate(ctx, catalog, input, &stowagepb.Manifest{Name: "scenario", Text: scenario})
	if err != nil {
		return Report{}, err
	}
	return wire.Decode[Report](report)
}
