// Written against release 0.1, and never to be edited. It uses all that the package stowage exports.
package main

import (
	"context"
	"errors"
	"log"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"stowage.dev/stowage"
	pb "stowage.dev/stowage/stowagepb"
)

const pod = `{apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {containers: [{name: c, resources: {requests: {cpu: 3}}}]}}`

const emptyNode = `{apiVersion: v1, kind: Node, status: {capacity: {cpu: 4, memory: 16Gi, pods: 20}}, metadata: {name: idle,
  labels: {karpenter.sh/nodepool: default, node.kubernetes.io/instance-type: box, topology.kubernetes.io/region: r,
  topology.kubernetes.io/zone: z, karpenter.sh/capacity-type: on-demand}}}`

func check(holds bool, what string) {
	if !holds {
		log.Fatal("not so: ", what)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func pointer[T any](value T) *T { return &value }

func inventory() *pb.Inventory {
	return &pb.Inventory{
		InstanceTypes: []*pb.InstanceType{{
			Name:     "box",
			Capacity: map[string]string{"cpu": "4", "memory": "16Gi", "pods": "20"},
			Labels:   map[string]string{"kubernetes.io/arch": "amd64", "kubernetes.io/os": "linux"},
		}},
		Offerings: []*pb.Offering{{InstanceType: "box", Region: "r", Zone: "z", NanosPerHour: 1e8}},
	}
}

type world struct {
	claims map[string]*pb.Claim
	done   context.CancelFunc
}

var _ stowage.InterruptionPoller = (*world)(nil)

func (w *world) Changes() <-chan struct{} { return nil }

func (w *world) Read(context.Context) (stowage.Snapshot, error) {
	return stowage.Snapshot{Input: stowage.Input{Manifests: [][]byte{[]byte(pod)}}, Claims: slices.Collect(maps.Values(w.claims))}, nil
}

func (w *world) Apply(_ context.Context, actions *pb.Actions) {
	for _, claim := range actions.Store {
		w.claims[claim.Name] = claim
		if claim.Phase == pb.Claim_BOOTING && claim.MachineId == "new" {
			w.done()
		}
	}
}

func (w *world) ListOfferings(context.Context, *pb.ListOfferingsRequest) (*pb.Inventory, error) {
	return inventory(), nil
}

func (w *world) Launch(_ context.Context, request *pb.LaunchRequest) (*pb.LaunchResult, error) {
	check(request.Labels[stowage.ClaimLabel] == request.Name, "a machine is labelled with its claim")
	check(slices.ContainsFunc(request.Taints, func(taint *pb.Taint) bool { return taint.Key == "wait" }), "it boots tainted")
	if len(request.Offerings) == 0 {
		return nil, stowage.ErrExhausted
	}
	machine := &pb.Machine{Id: "new", Name: request.Name, IdempotencyKey: request.IdempotencyKey, OfferingId: request.Offerings[0].Id}
	return &pb.LaunchResult{Machine: machine}, nil
}

func (w *world) Terminate(context.Context, string) error { return stowage.ErrDenied }

func (w *world) GetMachine(context.Context, string) (*pb.Machine, error) {
	return nil, stowage.ErrNotFound
}

func (w *world) ListMachines(context.Context) (*pb.MachineList, error) { return &pb.MachineList{}, nil }

func (w *world) PollInterruptions(context.Context) ([]*pb.Interruption, error) { return nil, nil }

func main() {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	check(stowage.Version() != "", "there is a version")
	check(stowage.InitializedLabel == "stowage.dev/initialized", "the label is as it was")
	var catalog *stowage.Catalog = must(stowage.NewCatalog(inventory()))
	check(must(catalog.Inventory()).Offerings[0].Id != "", "an offering has an id")
	_, err := stowage.BuiltInCatalog("")
	check(errors.Is(err, stowage.ErrInvalid), "an unknown cloud is invalid")
	_, err = stowage.ReadCatalog("no such folder")
	check(errors.Is(err, stowage.ErrNotFound), "a missing folder is not found")

	pool := &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "stowage.dev/v1", "kind": "NodePool", "metadata": map[string]any{"name": "mine"}, "spec": map[string]any{},
	}}
	input := stowage.Input{Objects: []runtime.Object{pool}, Manifests: [][]byte{[]byte(pod)}, HomeRegion: "r", Cheapest: true, Now: time.Now()}
	solve := stowage.SolveOptions{Seed: 1, Threads: 1, TimeLimit: time.Hour}
	for _, effort := range []stowage.Effort{stowage.Thorough, stowage.Balanced, stowage.Fast} {
		solve.Effort = effort
		plan := must(stowage.Solve(ctx, nil, stowage.Input{Problem: must(stowage.Read(ctx, catalog, input)).Problem}, solve))
		check(plan.PricePerHour == 0.1 && plan.Nodes[0].NodePool == "mine" && plan.Nodes[0].Pods[0] == "default/web", "the pod gets a box")
		check(len(must(stowage.Verify(ctx, catalog, input, plan))) == 0, "the plan is valid")
	}

	consolidate := stowage.ConsolidateOptions{
		Solve: solve, IgnoreBudgets: true, SkipSavings: false, EvictionChargeNanos: pointer[int64](0),
		MinSavingPercent: pointer[int32](0), RepairAfter: time.Hour, MaxUnhealthyPercent: pointer[int32](10),
	}
	idle := stowage.Input{Manifests: [][]byte{[]byte(emptyNode)}}
	step := must(stowage.Consolidate(ctx, catalog, idle, consolidate)).Steps[0]
	check(step.Removals[0].Node == "idle" && step.Removals[0].Cause == pb.Removal_EMPTY, "the empty node goes")
	check(len(must(stowage.VerifyStep(ctx, catalog, idle, step, consolidate))) == 0, "the step is safe")

	w := &world{claims: map[string]*pb.Claim{}, done: cancel}
	err = stowage.Provision(ctx, stowage.Provider(w), stowage.Cluster(w), stowage.ProvisionOptions{
		Solve: solve, Consolidate: consolidate, StartupTaints: []*pb.Taint{{Key: "wait"}},
		BatchIdle: time.Millisecond, BatchMax: time.Second, RetryInterval: time.Second, ConsolidationInterval: time.Hour,
		OfferingsInterval: time.Hour, MachinesInterval: time.Hour, InterruptionsInterval: time.Hour,
		LaunchTimeout: time.Hour, RegistrationTimeout: time.Hour, PlacementTimeout: time.Hour, DrainTimeout: time.Hour,
		ListingLag: time.Hour, MaxFailedLaunches: 2, FailedLaunchPause: time.Hour, ParallelCalls: 2, CallTimeout: time.Hour,
	})
	check(errors.Is(err, context.Canceled), "the loop launches a machine, and ends with its context")
}
