package plan

import (
	corev1 "k8s.io/api/core/v1"

	"stowage.dev/stowage"
)

// A Plan says what to buy and where the pending pods go. Pods are named "namespace/name", and each appears once.
type Plan struct {
	Status        Status
	Nodes         []Node // to buy
	ExistingNodes []Assignment
	Unschedulable []Refusal
	// RemoveNodes are to be drained. Their pods appear above as pending pods do.
	RemoveNodes []string
	// BindOrder lists the pods that are tied by required affinity, in an order in which they can bind.
	BindOrder []string

	PricePerHour stowage.Money // of the new nodes
	// No valid plan that places the same pods, and does as well on preferences and tiers, has cheaper new nodes.
	LowerBoundPerHour stowage.Money
	// NodeSpreadCostPerHour is how much less the plan would cost without the pools' node spreads.
	NodeSpreadCostPerHour stowage.Money
	ClusterPriceBefore    stowage.Money
	ClusterPriceAfter     stowage.Money
	UnpricedNodes         []string     // left out of the cluster's prices
	PolicyCosts           []PolicyCost // with SolveOptions.PricePolicy; dearest first

	Warnings []string
}

// Status says what is known of a plan. Every plan that the library gives is valid.
type Status string

const (
	Feasible Status = "Feasible"
	Optimal  Status = "Optimal" // proven best in pods placed, preferences, tiers and price
	Stopped  Status = "Stopped" // cut short by the time limit
)

// A Node is a machine to buy.
type Node struct {
	Name         string
	Pool         string `wire:"node_pool"`
	OfferingID   string
	InstanceType string
	Region       string
	Zone         string
	CapacityType string
	PricePerHour stowage.Money     // after overlays and any commitment
	Commitment   string            // the quota whose discount it takes, if any
	Labels       map[string]string // the pool's, and those chosen from its requirements
	Allocatable  corev1.ResourceList
	Requested    corev1.ResourceList // by its pods, its headroom and its daemon pods
	Hugepages    corev1.ResourceList // what it must boot with
	Pods         []string
	Headroom     []string
	Fallbacks    []Fallback // best first
}

// A Fallback is an offering that can stand in for a node's.
type Fallback struct {
	OfferingID   string
	InstanceType string
	Zone         string
	CapacityType string
	PricePerHour stowage.Money
}

// An Assignment is what a plan adds to a node that exists.
type Assignment struct {
	Node     string `wire:"name"`
	Pods     []string
	Headroom []string
}

// A Refusal says why a pod is left out.
type Refusal struct {
	Pod     string
	Reason  string // an open-ended code, such as "NOT_FOUND"
	Message string
}

// A PolicyCost is how much less the plan would cost without one rule of the policy.
type PolicyCost struct {
	Rule         string
	PricePerHour stowage.Money
}
