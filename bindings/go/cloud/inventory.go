package cloud

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"stowage.dev/stowage"
	"stowage.dev/stowage/internal/abi"
	"stowage.dev/stowage/internal/wire"
	"stowage.dev/stowage/stowagepb"
)

// Labels that describe an offering, beside Kubernetes' own for the instance type, the region and the zone.
const (
	CapacityTypeLabel = "karpenter.sh/capacity-type"
	ProviderLabel     = "stowage.dev/provider"
)

// The capacity types.
const (
	OnDemand = "on-demand"
	Spot     = "spot"
	Reserved = "reserved"
)

// An Inventory is what a provider sells.
type Inventory struct {
	InstanceTypes []InstanceType
	Offerings     []Offering
	Quotas        []Quota
	// Notes are what a reader of a plan should know: that prices are estimates, or that a region is missing.
	Notes []string
}

// NewCatalog checks and indexes an inventory, for planning and simulating.
func NewCatalog(inventory Inventory) (*stowage.Catalog, error) {
	message, err := wire.Encode(inventory, new(stowagepb.Inventory))
	if err != nil {
		return nil, abi.Invalid(err.Error())
	}
	return stowage.NewCatalog(message)
}

// InventoryOf is a copy of a catalog's contents, in which every offering has an ID.
func InventoryOf(catalog *stowage.Catalog) (Inventory, error) {
	message, err := catalog.Inventory()
	if err != nil {
		return Inventory{}, err
	}
	return wire.Decode[Inventory](message)
}

// An InstanceType is a model of machine.
type InstanceType struct {
	Name        string
	Provider    string // the value of ProviderLabel
	Capacity    corev1.ResourceList
	Allocatable corev1.ResourceList // a resource left out is allocatable in full
	Labels      map[string]string   // such as its architecture and operating system
	// With an entry for an offering's system, stated kubelet settings replace the image's, so allocatable may rise or
	// fall. With none it can only fall.
	ImageDefaults []ImageDefaults
	Devices       []DeviceSlice // as their drivers will publish them
}

// An Offering is one instance type in one place at one price.
type Offering struct {
	ID           string // stable and unique; if empty, one is made from the fields below
	InstanceType string
	Region       string
	Zone         string        // empty in a region without zones
	CapacityType string        // OnDemand by default
	PricePerHour stowage.Money `wire:"nanos_per_hour"`
	Available    *int64        // how many more can be launched; nil is unlimited
	// If NodeClass is set, only pools that name it launch this, and the resources already reflect it.
	NodeClass string
	// These override the type's.
	Labels      map[string]string
	Capacity    corev1.ResourceList
	Allocatable corev1.ResourceList
	// A machine's time is billed as at least the minimum, and in whole increments.
	BillingMinimum   time.Duration
	BillingIncrement time.Duration
	// OnRequest holds keys of labels. A pool launches this only if it names the value of each.
	OnRequest []string
}

// A Quota is an allowance that nodes draw on: stock, a family's cores, a subnet's addresses or a commitment. A node
// that meets the requirements draws its capacity of Resource, plus PerNode, plus PerPod for each of its pods.
type Quota struct {
	Name         string
	Requirements []Requirement
	Amount       resource.Quantity
	Resource     *corev1.ResourceName // nil counts nodes; may be empty
	PerNode      resource.Quantity
	PerPod       resource.Quantity
	// CountsRunning says that Amount is the total, and not what is left.
	CountsRunning bool
	// A Discount makes it a commitment, which forbids nothing: its nodes have this price while the amount lasts.
	Discount *PriceChange
}

// A PriceChange is a price in terms of the list price.
type PriceChange struct {
	Scale  *int64        // in parts per million; nil is the whole
	Offset stowage.Money `wire:"offset_nanos"`
}

// A Requirement is on labels, as in a NodePool.
type Requirement struct {
	Key       string
	Operator  corev1.NodeSelectorOperator `wire:"op"` // In by default; also "Gte" and "Lte"
	Values    []string
	MinValues int
}
