package cloud

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// A DeviceSlice is what one driver of dynamic resource allocation will publish on a node.
type DeviceSlice struct {
	Driver      string
	Pool        string   // may be empty
	Devices     []Device // in the order in which the scheduler tries them
	CounterSets []CounterSet
	// CountedAs is the resource under which a device plugin offers the same hardware, such as "nvidia.com/gpu". Pods
	// that ask for it and pods with claims then draw on one stock.
	CountedAs corev1.ResourceName
}

// A Device is something that a claim can be given.
type Device struct {
	Name string
	// These two are by "DOMAIN/name". A name with no domain is in the driver's.
	Attributes               map[string]DeviceAttribute
	Capacity                 map[string]DeviceCapacity
	AllowMultipleAllocations bool
	Taints                   []corev1.Taint
	Consumes                 []CounterSet // of the sets of any slice in its pool
}

// An AttributeKind is the type that a selector sees an attribute as.
type AttributeKind string

// The kinds of attribute.
const (
	StringAttribute  AttributeKind = "String"
	IntAttribute     AttributeKind = "Int"
	BoolAttribute    AttributeKind = "Bool"
	VersionAttribute AttributeKind = "Version"
)

// A DeviceAttribute is a fact that selectors read.
type DeviceAttribute struct {
	Value string        // "L40S", "-3", "true" or "8.9.0"
	Kind  AttributeKind // StringAttribute by default
}

// A DeviceCapacity is how much a device has of something. All but Value are for one that allows multiple allocations.
type DeviceCapacity struct {
	Value          resource.Quantity
	DefaultRequest *resource.Quantity // what a request that names no amount takes; nil is all
	// A request is raised to the next of ValidValues, or to Min and then to a whole number of steps above it.
	ValidValues []resource.Quantity
	Min         *resource.Quantity
	Max         *resource.Quantity
	Step        *resource.Quantity
}

// A CounterSet is what the partitions of one piece of hardware draw on, or what one of them draws.
type CounterSet struct {
	Name     string
	Counters corev1.ResourceList
}
