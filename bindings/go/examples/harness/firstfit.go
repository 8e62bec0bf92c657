package main

import (
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"stowage.dev/stowage"
	"stowage.dev/stowage/cloud"
	"stowage.dev/stowage/plan"
)

// amounts are thousandths of a core, bytes and pods.
type amounts [3]int64

func (a amounts) holds(demand amounts) bool {
	return a[0] >= demand[0] && a[1] >= demand[1] && a[2] >= demand[2]
}

// firstFit buys one type, as a fixed node group does, and puts each pod on the first node with room.
type firstFit struct {
	offering cloud.Offering
	room     amounts
}

func newFirstFit(catalog *stowage.Catalog, name string) (*firstFit, error) {
	inventory, err := cloud.InventoryOf(catalog)
	if err != nil {
		return nil, err
	}
	kind := slices.IndexFunc(inventory.InstanceTypes, func(each cloud.InstanceType) bool { return each.Name == name })
	for _, offering := range inventory.Offerings {
		if offering.InstanceType == name && offering.CapacityType == cloud.OnDemand {
			kind, room := inventory.InstanceTypes[kind], corev1.ResourceList{}
			for _, overriding := range []corev1.ResourceList{kind.Capacity, offering.Capacity, kind.Allocatable, offering.Allocatable} {
				maps.Copy(room, overriding)
			}
			return &firstFit{offering, amounts{room.Cpu().MilliValue(), room.Memory().Value(), room.Pods().Value()}}, nil
		}
	}
	return nil, fmt.Errorf("the catalog has no on-demand %s; choose another with -baseline", name)
}

func (f *firstFit) plan(_ context.Context, work workload) (result plan.Plan, _ error) {
	var rooms []amounts
	for _, deployment := range work.deployments {
		requests := deployment.Spec.Template.Spec.Containers[0].Resources.Requests
		demand := amounts{requests.Cpu().MilliValue(), requests.Memory().Value(), 1}
		for replica := range *deployment.Spec.Replicas {
			at := slices.IndexFunc(rooms, func(room amounts) bool { return room.holds(demand) })
			if at < 0 {
				at, rooms = len(rooms), append(rooms, f.room)
				result.Nodes = append(result.Nodes, f.node(at))
				result.PricePerHour += f.offering.PricePerHour
			}
			for i := range demand {
				rooms[at][i] -= demand[i]
			}
			result.Nodes[at].Pods = append(result.Nodes[at].Pods, fmt.Sprintf("default/%s-%d", deployment.Name, replica))
		}
	}
	return result, nil
}

func (f *firstFit) node(number int) plan.Node {
	return plan.Node{
		Name: fmt.Sprint("node-", number), Pool: "default", InstanceType: f.offering.InstanceType,
		Region: f.offering.Region, Zone: f.offering.Zone, CapacityType: f.offering.CapacityType,
		PricePerHour: f.offering.PricePerHour,
	}
}
