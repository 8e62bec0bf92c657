package stowage_test

import (
	"context"
	"errors"
	"fmt"
	goruntime "runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"

	"stowage.dev/stowage"
	"stowage.dev/stowage/stowagepb"
)

func deployment(name string, replicas int32, cpu string) *appsv1.Deployment {
	return &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec:       appsv1.DeploymentSpec{Replicas: &replicas, Template: corev1.PodTemplateSpec{Spec: podSpec(cpu)}},
	}
}

func objects(all ...runtime.Object) stowage.Input { return stowage.Input{Objects: all} }

func ExampleSolve() {
	input := stowage.Input{Objects: []runtime.Object{deployment("web", 10, "1")}}
	plan, err := stowage.Solve(context.Background(), catalog(), input, stowage.SolveOptions{})
	if err != nil {
		panic(err)
	}
	fmt.Println(len(plan.Nodes), plan.Nodes[0].InstanceType, plan.PricePerHour, plan.Status)
	// Output: 3 box 0.3 OPTIMAL
}

func TestObjectsOfEverySortAreRead(t *testing.T) {
	stated, kindOnly := pod("stated", "1", ""), pod("kind-only", "1", "")
	stated.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"}
	kindOnly.Kind = "Pod"
	urgent := deployment("urgent", 1, "1")
	urgent.Spec.Template.Spec.PriorityClassName = "urgent"
	input := objects(stated, kindOnly, urgent,
		&corev1.PodList{Items: []corev1.Pod{*pod("listed", "1", "")}},
		&corev1.NodeList{},
		&corev1.ConfigMap{},
		&schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: "urgent"}, Value: 7},
		&unstructured.Unstructured{Object: map[string]any{
			"apiVersion": "stowage.dev/v1", "kind": "NodePool", "metadata": map[string]any{"name": "mine"}, "spec": map[string]any{},
		}})
	input.Manifests = [][]byte{[]byte("{kind: Pod, metadata: {name: text}, spec: {containers: [{name: c, resources: {requests: {cpu: 1}}}]}}")}
	input.HomeRegion, input.Cheapest, input.Now = "r", true, time.Date(2030, 1, 2, 3, 4, 5, 0, time.FixedZone("", 3600))

	reading := must(stowage.Read(t.Context(), catalog(), input))
	problem := reading.Problem
	equal(t, "warnings", strings.Join(reading.Warnings, "\n"), "")
	equal(t, "the time", problem.Now, "2030-01-02T02:04:05+00:00")
	equal(t, "home", problem.HomeRegion, "r")
	equal(t, "the cap on pods", problem.Policy.GetMaxPodsPerNode(), 0)
	for _, set := range problem.Pods {
		equal(t, set.Name+" has priority", set.Spec.Priority == 7, set.Name == "urgent")
	}
	equal(t, "the Deployment's own kind", urgent.Kind, "")

	plan := must(stowage.Solve(t.Context(), nil, stowage.Input{Problem: problem}, stowage.SolveOptions{}))
	equal(t, "the pool", plan.Nodes[0].NodePool, "mine")
	equal(t, "pods placed", len(plan.Nodes[0].Pods)+len(plan.Nodes[1].Pods), 5)
}

func TestErrorsNameTheirCause(t *testing.T) {
	solve := func(catalog *stowage.Catalog, input stowage.Input) error {
		_, err := stowage.Solve(t.Context(), catalog, input, stowage.SolveOptions{})
		return err
	}
	_, noSuchCloud := stowage.BuiltInCatalog("nimbus")
	_, noSuchFolder := stowage.ReadCatalog(t.TempDir() + "/missing")
	_, noCatalog := new(stowage.Catalog).Inventory()
	_, noPlan := stowage.Verify(t.Context(), catalog(), objects(), &stowagepb.Plan{FormatVersion: 2})
	for _, each := range []struct {
		err, kind error
		words     string
	}{
		{solve(catalog(), objects(pod("a", "1", ""), deployment("b", -1, "1"))), stowage.ErrInvalid, "objects:2: Deployment default/b: spec.replicas"},
		{solve(catalog(), objects((*corev1.Pod)(nil))), stowage.ErrInvalid, "objects:1: is nil"},
		{solve(catalog(), objects(nil)), stowage.ErrInvalid, "objects:1: is nil"},
		{solve(catalog(), objects(&metav1.PartialObjectMetadata{})), stowage.ErrInvalid, "must state its apiVersion and kind"},
		{solve(catalog(), stowage.Input{Manifests: [][]byte{nil, []byte("a: [")}}), stowage.ErrInvalid, "manifests[1]:"},
		{solve(catalog(), stowage.Input{HomeRegion: "\xff"}), stowage.ErrInvalid, "UTF-8"},
		{solve(nil, objects()), stowage.ErrInvalid, "no catalog"},
		{noSuchCloud, stowage.ErrInvalid, "nimbus"},
		{noSuchFolder, stowage.ErrNotFound, "missing"},
		{noCatalog, stowage.ErrInvalid, "catalog"},
		{noPlan, stowage.ErrInvalid, "format_version is 2"},
	} {
		if !errors.Is(each.err, each.kind) || !strings.Contains(each.err.Error(), each.words) {
			t.Errorf("got %v, not %v with %q", each.err, each.kind, each.words)
		}
	}
}

func TestVerifyFindsAnOverfullNode(t *testing.T) {
	input := objects(deployment("web", 2, "3"))
	plan := must(stowage.Solve(t.Context(), catalog(), input, stowage.SolveOptions{}))
	equal(t, "violations", len(must(stowage.Verify(t.Context(), catalog(), input, plan))), 0)
	plan.Nodes[0].Pods, plan.Nodes[1].Pods = append(plan.Nodes[0].Pods, plan.Nodes[1].Pods...), nil
	violations := fmt.Sprint(must(stowage.Verify(t.Context(), catalog(), input, plan)))
	equal(t, violations+" has RESOURCES", strings.Contains(violations, "RESOURCES"), true)
}

func TestConsolidationKeepsToBudgets(t *testing.T) {
	input := objects(node("dear", "crate"), pod("a", "1", "dear"))
	result := must(stowage.Consolidate(t.Context(), catalog(), input, stowage.ConsolidateOptions{}))
	equal(t, "the price after", result.Plan.ClusterPriceAfter, 0.1)
	step := result.Steps[0]
	equal(t, "the cause", step.Removals[0].Cause, stowagepb.Removal_UNDERUTILIZED)
	equal(t, "the evicted pod", step.Waves[0].Pods[0], "default/a")
	equal(t, "violations", len(must(stowage.VerifyStep(t.Context(), catalog(), input, step, stowage.ConsolidateOptions{}))), 0)
	for _, options := range []stowage.ConsolidateOptions{{SkipSavings: true}, {MinSavingPercent: proto.Int32(90)}} {
		equal(t, "steps", len(must(stowage.Consolidate(t.Context(), catalog(), input, options)).Steps), 0)
	}

	none := intstr.FromInt32(0)
	input.Objects = append(input.Objects, &policyv1.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{Name: "web"},
		Spec:       policyv1.PodDisruptionBudgetSpec{Selector: &metav1.LabelSelector{}, MaxUnavailable: &none},
	})
	equal(t, "the kept node", must(stowage.Consolidate(t.Context(), catalog(), input, stowage.ConsolidateOptions{})).Kept[0].Node, "dear")
	equal(t, "the step is unsafe", len(must(stowage.VerifyStep(t.Context(), catalog(), input, step, stowage.ConsolidateOptions{}))) > 0, true)
}

// A thorough solve of this takes far longer than the deadline below.
func hardProblem(t *testing.T) (*stowage.Catalog, stowage.Input) {
	var input stowage.Input
	for i := range 300 {
		input.Objects = append(input.Objects, deployment(fmt.Sprint("app", i), 30, fmt.Sprint(701+7*i, "m")))
	}
	return catalog(), stowage.Input{Problem: must(stowage.Read(t.Context(), nil, input)).Problem}
}

func TestAContextEndsASolveAndATimeLimitShortensIt(t *testing.T) {
	catalog, input := hardProblem(t)
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Millisecond)
	defer cancel()
	plan, err := stowage.Solve(ctx, catalog, input, stowage.SolveOptions{Effort: stowage.Thorough})
	equal(t, "the plan", plan, nil)
	equal(t, "the error", err, context.DeadlineExceeded)
	_, err = stowage.Consolidate(ctx, catalog, input, stowage.ConsolidateOptions{})
	equal(t, "the error", err, context.DeadlineExceeded)

	plan = must(stowage.Solve(t.Context(), catalog, input, stowage.SolveOptions{TimeLimit: time.Microsecond}))
	equal(t, "the status", plan.Status, stowagepb.Plan_STOPPED)
}

func TestGoroutinesShareACatalogAndObjects(t *testing.T) {
	input := objects(deployment("a", 9, "700m"), deployment("b", 5, "1900m"))
	shared := catalog()
	want := must(stowage.Solve(t.Context(), shared, input, stowage.SolveOptions{}))
	var group sync.WaitGroup
	for i := range 8 {
		group.Add(1)
		go func(own stowage.Catalog) {
			defer group.Done()
			goruntime.GC()
			got := must(stowage.Solve(t.Context(), &own, input, stowage.SolveOptions{Threads: int32(i)}))
			equal(t, "the plans agree", proto.Equal(got, want), true)
		}(*shared)
	}
	group.Wait()
}
