package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/resource"

	"stowage.dev/stowage"
	"stowage.dev/stowage/stowagepb"
)

var resourceNames = [...]string{"cpu", "memory", "pods"}

// amounts are thousandths of each of resourceNames.
type amounts [len(resourceNames)]int64

// amountsOf takes each resource from the first list that has it.
func amountsOf(lists ...map[string]string) (result amounts) {
	for i, name := range resourceNames {
		for _, list := range slices.Backward(lists) {
			quantity := resource.MustParse(cmp.Or(list[name], "0"))
			result[i] = cmp.Or(quantity.MilliValue(), result[i])
		}
	}
	return result
}

func (a amounts) holds(demand amounts) bool {
	for i := range a {
		if a[i] < demand[i] {
			return false
		}
	}
	return true
}

// firstFit buys one type, as a fixed node group does, and puts each pod on the first node with room.
type firstFit struct {
	offering *stowagepb.Offering
	room     amounts
}

func newFirstFit(catalog *stowage.Catalog, name string) (*firstFit, error) {
	inventory, err := catalog.Inventory()
	if err != nil {
		return nil, err
	}
	kind := slices.IndexFunc(inventory.InstanceTypes, func(each *stowagepb.InstanceType) bool { return each.Name == name })
	for _, offering := range inventory.Offerings {
		if offering.InstanceType == name && offering.GetCapacityType() == "on-demand" {
			kind := inventory.InstanceTypes[kind]
			return &firstFit{offering, amountsOf(offering.Allocatable, kind.Allocatable, offering.Capacity, kind.Capacity)}, nil
		}
	}
	return nil, fmt.Errorf("the catalog has no on-demand %s; choose another with -baseline", name)
}

func (f *firstFit) plan(_ context.Context, problem *stowagepb.Problem) (*stowagepb.Plan, error) {
	plan := new(stowagepb.Plan)
	var rooms []amounts
	for _, set := range problem.Pods {
		demand := amountsOf(set.Spec.Requests, map[string]string{"pods": "1"})
		for replica := range set.Replicas {
			at := slices.IndexFunc(rooms, func(room amounts) bool { return room.holds(demand) })
			if at < 0 {
				at, rooms = len(rooms), append(rooms, f.room)
				plan.Nodes = append(plan.Nodes, f.node(at))
			}
			for i := range demand {
				rooms[at][i] -= demand[i]
			}
			plan.Nodes[at].Pods = append(plan.Nodes[at].Pods, fmt.Sprintf("%s/%s-%d", set.GetNamespaceName(), set.Name, replica))
		}
	}
	plan.PricePerHour = float64(f.offering.NanosPerHour*int64(len(plan.Nodes))) / 1e9
	return plan, nil
}

func (f *firstFit) node(number int) *stowagepb.PlannedNode {
	return &stowagepb.PlannedNode{
		Name: fmt.Sprint("node-", number), NodePool: "default", InstanceType: f.offering.InstanceType,
		Region: f.offering.Region, Zone: f.offering.Zone, CapacityType: f.offering.GetCapacityType(),
		PricePerHour: float64(f.offering.NanosPerHour) / 1e9,
	}
}
