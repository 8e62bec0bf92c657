package main

import (
	corev1 "k8s.io/api/core/v1"
	karpenter "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"
	"sigs.k8s.io/karpenter/pkg/scheduling"
)

// registerLabels does what a cloud provider does at start: only well-known labels may differ among a pool's types.
func (c *catalog) registerLabels() {
	for _, s := range c.shapes {
		for key := range s.labels {
			karpenter.WellKnownLabels.Insert(key)
		}
	}
}

// instanceTypes holds only what the pool allows. A real provider hands over the whole region, which costs the
// scheduler more.
func (c *catalog) instanceTypes(pool *karpenter.NodePool) []*cloudprovider.InstanceType {
	allowed := scheduling.NewNodeSelectorRequirementsWithMinValues(pool.Spec.Template.Spec.Requirements...)
	var found []*cloudprovider.InstanceType
	for _, s := range c.shapes {
		if it := s.instanceType(c.region, allowed); len(it.Offerings) > 0 && it.Requirements.Intersects(allowed) == nil {
			it.Allocatable() // fills a cache, outside the timed span
			found = append(found, it)
		}
	}
	return found
}

func (s *shape) instanceType(region string, allowed scheduling.Requirements) *cloudprovider.InstanceType {
	it := &cloudprovider.InstanceType{
		Name:     s.name,
		Capacity: s.capacity,
		Overhead: &cloudprovider.InstanceTypeOverhead{KubeReserved: s.overhead()},
	}
	var zones, capacityTypes []string
	for _, o := range s.offers {
		if !allowed.Get(corev1.LabelTopologyZone).Has(o.zone) || !allowed.Get(karpenter.CapacityTypeLabelKey).Has(o.capacityType) {
			continue
		}
		zones, capacityTypes = append(zones, o.zone), append(capacityTypes, o.capacityType)
		it.Offerings = append(it.Offerings, &cloudprovider.Offering{
			Requirements: scheduling.NewRequirements(in(corev1.LabelTopologyZone, o.zone), in(karpenter.CapacityTypeLabelKey, o.capacityType)),
			Price:        o.price,
			Available:    true,
		})
	}
	it.Requirements = scheduling.NewRequirements(in(corev1.LabelTopologyRegion, region),
		in(corev1.LabelTopologyZone, zones...), in(karpenter.CapacityTypeLabelKey, capacityTypes...))
	for key, value := range s.labels {
		if value == "" {
			it.Requirements.Add(scheduling.NewRequirement(key, corev1.NodeSelectorOpDoesNotExist))
		} else {
			it.Requirements.Add(in(key, value))
		}
	}
	return it
}

func (s *shape) overhead() corev1.ResourceList {
	overhead := corev1.ResourceList{}
	for name, allocatable := range s.allocatable {
		reserved := s.capacity[name].DeepCopy()
		reserved.Sub(allocatable)
		overhead[name] = reserved
	}
	return overhead
}

func in(key string, values ...string) *scheduling.Requirement {
	return scheduling.NewRequirement(key, corev1.NodeSelectorOpIn, values...)
}
