package cloud

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// A NodeClass says how a pool's machines are built. A provider takes the first that is for it, or else its defaults.
type NodeClass struct {
	Name     string
	Provider string // the value of ProviderLabel that it is for; empty is any
	Kubelet  KubeletSettings
	DiskSize *resource.Quantity
	// An offering with this label has that many gigabytes of local disks, which serve as ephemeral storage.
	LocalDiskLabel string
	OS             string      // if set, it suits only offerings of this system
	SpecJSON       string      // the object's whole spec, for the fields that only its provider reads
	ImageRules     *ImageRules // if not those of each type's usual image
	Requirements   []Requirement
}

// KubeletSettings are those that change what a node can hold.
type KubeletSettings struct {
	MaxPods        *int32
	PodsPerCore    *int32
	KubeReserved   corev1.ResourceList
	SystemReserved corev1.ResourceList
	EvictionHard   map[string]string // as the kubelet spells it: "memory.available": "5%"
}

// ImageDefaults say how a type's usual image for one system sets the kubelet up.
type ImageDefaults struct {
	OS      string
	Kubelet KubeletSettings
	Rules   ImageRules
}

// ImageRules tie the kubelet's settings to its limit on pods.
type ImageRules struct {
	// If MemoryPerPod is not zero, reserved memory defaults to the base plus that for each pod, up to the most.
	MemoryPerPod       resource.Quantity
	MemoryBase         resource.Quantity
	MostMemory         *resource.Quantity
	MostPods           *int32 // whatever the settings say
	IgnoresPodsPerCore bool
}
