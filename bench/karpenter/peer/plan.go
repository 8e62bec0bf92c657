package main

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"
	provisioning "sigs.k8s.io/karpenter/pkg/controllers/provisioning/scheduling"
	"sigs.k8s.io/karpenter/pkg/scheduling"
)

// plan is the part of Stowage's JSON plan that applies to an empty cluster.
type plan struct {
	FormatVersion int        `json:"formatVersion"`
	Status        string     `json:"status"`
	Nodes         []node     `json:"nodes"`
	Unschedulable []unplaced `json:"unschedulable"`
	PricePerHour  float64    `json:"pricePerHour"`
}

type node struct {
	Name         string   `json:"name"`
	NodePool     string   `json:"nodePool"`
	InstanceType string   `json:"instanceType"`
	Region       string   `json:"region"`
	Zone         string   `json:"zone"`
	CapacityType string   `json:"capacityType"`
	PricePerHour float64  `json:"pricePerHour"`
	Pods         []string `json:"pods"`
}

type unplaced struct {
	Pod     string `json:"pod"`
	Reason  string `json:"reason"`
	Message string `json:"message"`
}

func newPlan(pods []*corev1.Pod, solved *solution, region string) (*plan, error) {
	p := &plan{FormatVersion: 1, Status: "FEASIBLE", Nodes: []node{}, Unschedulable: []unplaced{}}
	if solved.timedOut {
		p.Status = "STOPPED"
	}
	placed := map[types.UID]bool{} // the claims hold copies of the pods
	for i, claim := range solved.NewNodeClaims {
		n := node{Name: fmt.Sprintf("%s-%d", claim.NodePoolName, i+1), NodePool: claim.NodePoolName, Region: region}
		it, offering := cheapest(claim)
		if offering == nil {
			return nil, fmt.Errorf("%s allows no offering", n.Name)
		}
		n.InstanceType, n.Zone, n.CapacityType, n.PricePerHour = it.Name, offering.Zone(), offering.CapacityType(), offering.Price
		for _, pod := range claim.Pods {
			n.Pods, placed[pod.UID] = append(n.Pods, podName(pod)), true
		}
		p.Nodes = append(p.Nodes, n)
		p.PricePerHour += n.PricePerHour
	}
	for _, pod := range pods {
		if placed[pod.UID] {
			continue
		}
		// After a timeout, Karpenter says nothing of the pods that it never reached.
		left := unplaced{podName(pod), "NOT_ATTEMPTED", "the time limit came first"}
		if err := solved.PodErrors[pod]; err != nil {
			left.Reason, left.Message = "NOT_FOUND", err.Error()
		}
		p.Unschedulable = append(p.Unschedulable, left)
	}
	return p, nil
}

// cheapest is the best that a launch of the claim could do: it assumes that every offering is in stock.
func cheapest(claim *provisioning.NodeClaim) (it *cloudprovider.InstanceType, best *cloudprovider.Offering) {
	for _, option := range claim.InstanceTypeOptions {
		for _, offering := range option.Offerings {
			if (best == nil || offering.Price < best.Price) &&
				claim.Requirements.IsCompatible(offering.Requirements, scheduling.AllowUndefinedWellKnownLabels) {
				it, best = option, offering
			}
		}
	}
	return it, best
}

func podName(pod *corev1.Pod) string { return pod.Namespace + "/" + pod.Name }
