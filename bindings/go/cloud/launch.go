package cloud

import (
	"cmp"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// A LaunchRequest asks for one machine.
type LaunchRequest struct {
	// However often a request is repeated, one key makes at most one machine. Store it whole with the machine.
	IdempotencyKey string
	Name           string
	Pool           string
	Offerings      []Offering // as this provider listed them, best first
	NodeClasses    []NodeClass
	// What the node boots with. Labels are true whichever offering is launched, and [LaunchRequest.LabelsFor] adds those
	// of one. Without its taints, a node takes pods that its pool keeps out.
	Labels    map[string]string
	Taints    []corev1.Taint
	Hugepages corev1.ResourceList
	Ticket    JoinTicket // may differ when a request is repeated
}

// A LaunchResult may hold shortages beside a machine, for the offerings that were passed over, or beside an error.
type LaunchResult struct {
	Machine   Machine
	Shortages []Shortage
}

// A Shortage names offerings that are not worth asking for again for a while.
type Shortage struct {
	Cause    ShortageCause
	Scope    []Requirement // on offerings' labels; keep it narrow
	AvoidFor time.Duration // 3 minutes by default
	Message  string
}

// ShortageCause is what ran out.
type ShortageCause string

const (
	OutOfCapacity ShortageCause = "OutOfCapacity"
	OverQuota     ShortageCause = "OverQuota"
)

// MachineFor is what a launch of the offering makes at this moment. The provider adds the ID, and the state.
func (r LaunchRequest) MachineFor(offering Offering) Machine {
	return Machine{
		Name: r.Name, Pool: r.Pool, IdempotencyKey: r.IdempotencyKey, OfferingID: offering.ID,
		InstanceType: offering.InstanceType, Region: offering.Region, Zone: offering.Zone,
		CapacityType: cmp.Or(offering.CapacityType, OnDemand), State: Pending, Launched: time.Now(),
	}
}

// LabelsFor is what a node of one of the offerings boots with, given the provider's instance types.
func (r LaunchRequest) LabelsFor(offering Offering, types []InstanceType) map[string]string {
	labels := map[string]string{}
	maps.Copy(labels, r.Labels)
	maps.Copy(labels, offering.allLabels(types))
	return labels
}

// BootNodeFor is the node of one of the offerings, for [Bootstrap.Render]. The provider adds the ProviderID.
func (r LaunchRequest) BootNodeFor(offering Offering, types []InstanceType) BootNode {
	labels := r.LabelsFor(offering, types)
	return BootNode{
		Name: Fact{Text: r.Name}, Windows: labels[corev1.LabelOSStable] == "windows",
		Labels: labels, Taints: r.Taints, Hugepages: r.Hugepages, Ticket: r.Ticket,
	}
}

func (o Offering) allLabels(types []InstanceType) map[string]string {
	var kind InstanceType
	if at := slices.IndexFunc(types, func(each InstanceType) bool { return each.Name == o.InstanceType }); at >= 0 {
		kind = types[at]
	}
	labels := map[string]string{
		corev1.LabelInstanceTypeStable: o.InstanceType, corev1.LabelTopologyRegion: o.Region, corev1.LabelTopologyZone: o.Zone,
		CapacityTypeLabel: cmp.Or(o.CapacityType, OnDemand), ProviderLabel: kind.Provider,
	}
	maps.DeleteFunc(labels, func(_, value string) bool { return value == "" })
	maps.Copy(labels, kind.Labels)
	maps.Copy(labels, o.Labels)
	return labels
}
