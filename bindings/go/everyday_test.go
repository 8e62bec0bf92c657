package stowage_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"stowage.dev/stowage"
	"stowage.dev/stowage/cloud"
	"stowage.dev/stowage/controller"
	"stowage.dev/stowage/internal/wire"
	"stowage.dev/stowage/plan"
	"stowage.dev/stowage/sim"
	"stowage.dev/stowage/stowagepb"
)

func isKind(t *testing.T, err, kind error, words ...string) {
	t.Helper()
	if !errors.Is(err, kind) {
		t.Fatalf("the error is %v, not of the kind %v", err, kind)
	}
	holds(t, err.Error(), words...)
}

func TestMoneyIsExact(t *testing.T) {
	for want, amount := range map[string]stowage.Money{
		"$0.096": stowage.Dollars(0.096), "-$1.50": -150 * stowage.Cent, "$0.000000001": 1, "$0.00": 0,
		"$0.30": stowage.Dollars(0.1) + stowage.Dollars(0.2), "$1.005": stowage.Dollars(1.005),
	} {
		equal(t, "the amount", amount.String(), want)
	}
}

// fill sets every field that a struct shares with a message, and fails the test for any field that has no partner.
func fill(t *testing.T, value reflect.Value, message protoreflect.MessageDescriptor) {
	elsewhere := []string{
		"stowage.v1.Plan.format_version", "v1.Taint.TimeAdded", "stowage.v1.ControllerOptions.server", "stowage.v1.ControllerOptions.driver",
		"controller.Options.Logger", "controller.Options.Listen", "controller.Options.Pages", "controller.Options.Provision",
	}
	var names []string
	for i := range message.Fields().Len() {
		names = append(names, string(message.Fields().Get(i).FullName()))
	}
	for _, field := range reflect.VisibleFields(value.Type()) {
		names = append(names, value.Type().String()+"."+field.Name)
	}
	for _, pair := range wire.Pairs(value.Type(), message) {
		elsewhere = append(elsewhere, string(pair.Wire.FullName()), value.Type().String()+"."+pair.Name)
		fillField(t, value.FieldByIndex(pair.Index), pair.Wire)
	}
	for _, name := range names {
		if !slices.Contains(elsewhere, name) {
			t.Errorf("%s has no partner, so it would be dropped", name)
		}
	}
}

func fillField(t *testing.T, value reflect.Value, field protoreflect.FieldDescriptor) {
	for _, sample := range []any{
		true, 1500 * time.Nanosecond, time.Date(2030, 1, 2, 3, 4, 5, 6, time.UTC), resource.MustParse("1500m"),
		stowage.Dollars(999999.000000001), map[string]string{"a": "b"}, corev1.ResourceList{"memory": resource.MustParse("3Gi")},
	} {
		if value.Type() == reflect.TypeOf(sample) {
			value.Set(reflect.ValueOf(sample))
			return
		}
	}
	switch {
	case value.Kind() == reflect.Pointer:
		value.Set(reflect.New(value.Type().Elem()))
		fillField(t, value.Elem(), field)
	case value.Kind() == reflect.Slice:
		value.Set(reflect.MakeSlice(value.Type(), 1, 1))
		fillField(t, value.Index(0), field)
	case value.Kind() == reflect.Map:
		entry := reflect.New(value.Type().Elem()).Elem()
		fillField(t, entry, field.MapValue())
		value.Set(reflect.MakeMap(value.Type()))
		value.SetMapIndex(reflect.ValueOf("key"), entry)
	case value.Kind() == reflect.Struct:
		fill(t, value, field.Message())
	case field.Enum() != nil:
		for word := range strings.SplitSeq(string(field.Enum().Values().Get(1).Name()), "_") {
			value.SetString(value.String() + word[:1] + strings.ToLower(word[1:]))
		}
	case value.Kind() == reflect.String:
		value.SetString("text")
	default:
		value.SetInt(7)
	}
}

func survives[T any](t *testing.T, message proto.Message) {
	var full T
	fill(t, reflect.ValueOf(&full).Elem(), message.ProtoReflect().Descriptor())
	if back := must(wire.Decode[T](must(wire.Encode(full, message)))); !reflect.DeepEqual(back, full) {
		t.Errorf("%+v\ncame back as\n%+v", full, back)
	}
}

func TestTheEverydayTypesCarryEveryFieldOfTheirMessages(t *testing.T) {
	survives[cloud.Inventory](t, new(stowagepb.Inventory))
	survives[cloud.ListRequest](t, new(stowagepb.ListOfferingsRequest))
	survives[cloud.ListRequest](t, new(stowagepb.ListMachinesRequest))
	survives[cloud.LaunchRequest](t, new(stowagepb.LaunchRequest))
	survives[cloud.LaunchResult](t, new(stowagepb.LaunchResult))
	survives[cloud.MachineList](t, new(stowagepb.MachineList))
	survives[cloud.Interruption](t, new(stowagepb.Interruption))
	survives[cloud.InspectRequest](t, new(stowagepb.InspectRequest))
	survives[cloud.Inspection](t, new(stowagepb.Inspection))
	survives[cloud.SweepRequest](t, new(stowagepb.SweepRequest))
	survives[cloud.BootNode](t, new(stowagepb.BootNode))
	survives[controller.Options](t, new(stowagepb.ControllerOptions))
	survives[plan.Consolidation](t, new(stowagepb.Consolidation))
	survives[plan.Violation](t, new(stowagepb.Violation))
	survives[sim.Report](t, new(stowagepb.SimulationReport))
}

func everydayInventory() cloud.Inventory { return must(cloud.InventoryOf(catalog())) }

func TestAPlanHasMoneyAndQuantities(t *testing.T) {
	catalog, input := must(cloud.NewCatalog(everydayInventory())), objects(pod("a", "3", ""), pod("b", "3", ""), pod("c", "2500m", ""))
	result := must(plan.Solve(t.Context(), catalog, input, stowage.SolveOptions{}))
	equal(t, "the price", result.PricePerHour, 30*stowage.Cent)
	equal(t, "the status", result.Status, plan.Optimal)
	equal(t, "the memory", result.Nodes[0].Allocatable.Memory().Value(), 16<<30)
	equal(t, "the violations", len(must(plan.Verify(t.Context(), catalog, input, result))), 0)

	result.Nodes[0].Pods = append(result.Nodes[0].Pods, result.Nodes[1].Pods...)
	result.Nodes[1].Pods = nil
	if len(must(plan.Verify(t.Context(), catalog, input, result))) == 0 {
		t.Error("an overfull node passed")
	}
	result.Status = "Splendid"
	_, err := plan.Verify(t.Context(), catalog, input, result)
	isKind(t, err, stowage.ErrInvalid, `Status: "Splendid" is none of Feasible, Optimal`)
}

func TestAStepSurvivesTheWayBack(t *testing.T) {
	input, options := objects(node("idle", "box")), stowage.ConsolidateOptions{IgnoreBudgets: true, EvictionCharge: new(stowage.Money)}
	step := must(plan.Consolidate(t.Context(), catalog(), input, options)).Steps[0]
	equal(t, "the removal", step.Removals[0], plan.Removal{Node: "idle", Cause: plan.Empty, GracePeriod: stowage.Forever})
	equal(t, "the violations", len(must(plan.VerifyStep(t.Context(), catalog(), input, step, options))), 0)
}

func TestASimulationBillsItsMachines(t *testing.T) {
	scenario := "{duration: 2h, events: [{at: 1h, scale: {workload: web, replicas: 2}}]}"
	report := must(sim.Run(t.Context(), catalog(), objects(deployment("web", 1, "3")), []byte(scenario)))
	end := report.End()
	equal(t, "the end", end.At, 2*time.Hour)
	equal(t, "the running pods", end.RunningPods, 2)
	equal(t, "the price", end.PricePerHour, 20*stowage.Cent)
	if end.Cost < 29*stowage.Cent || end.Cost > 30*stowage.Cent || report.PendingMax < time.Minute {
		t.Errorf("three hours of a box cost %v, and a pod waited %v for one to boot", end.Cost, report.PendingMax)
	}
	_, err := sim.Run(t.Context(), catalog(), objects(), []byte("{duration: 1h, evnts: []}"))
	isKind(t, err, stowage.ErrInvalid, "scenario", "evnts")
}

func TestAFallbackBootsWithItsOwnLabels(t *testing.T) {
	inventory := everydayInventory()
	inventory.InstanceTypes[0].Labels["example.com/lid"] = "true"
	request := cloud.LaunchRequest{
		Name: "web-1", Offerings: inventory.Offerings, Ticket: cloud.JoinTicket{Token: "abcdef.0123456789abcdef"},
		Labels: map[string]string{"team": "red"},
		Taints: []corev1.Taint{{Key: "dedicated", Value: "red", Effect: corev1.TaintEffectNoExecute}},
	}
	join := cloud.Bootstrap{Kind: cloud.K3s, Server: "https://k3s.test:6443", Version: "v1.33.4+k3s1", CACertHash: "sha256:" + strings.Repeat("0f", 32)}
	node := request.BootNodeFor(inventory.Offerings[1], inventory.InstanceTypes)
	data := string(must(join.Render(node)))
	holds(t, data, "web-1", "team=red", "instance-type=crate", "zone=z", "capacity-type=on-demand", "dedicated=red:NoExecute", string(request.Ticket.Token))
	equal(t, "whether it has the first offering's labels", strings.Contains(data, "example.com/lid"), false)

	logged := fmt.Sprintf("%v %+v %#v %s", request, request, request, must(json.Marshal(request)))
	equal(t, "whether the token shows", strings.Contains(logged, "abcdef"), false)
	join.Server = ""
	_, err := join.Render(node)
	isKind(t, err, stowage.ErrInvalid, "server")
}
