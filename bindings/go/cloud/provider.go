// Package cloud is where machines come from. [Open] gives the built-in providers, such as AWS and Azure. For machines
// of your own, implement [Provider], and test it with the package cloudtest.
package cloud

import (
	"context"
	"time"
)

// A Provider serves one cluster, and neither lists nor terminates another's machines. Its methods are called from many
// goroutines at once, and return soon after their context ends.
//
// To write one, embed [Defaults] and give the first five methods. To change another's behaviour, embed that, and pass
// each context on to it.
//
// An error that wraps stowage.ErrInvalid, ErrNotFound, ErrExhausted or ErrDenied means that nothing was done. Any other,
// or a panic, means that the call may have taken effect, and it is repeated as it was.
type Provider interface {
	// ListOfferings leaves out an offering with no known price.
	ListOfferings(ctx context.Context, request ListRequest) (Inventory, error)
	// Launch makes one of the offerings, and at most one machine for an idempotency key, also across restarts. If none
	// is to be had it fails with stowage.ErrExhausted, and returns shortages beside that.
	Launch(ctx context.Context, request LaunchRequest) (LaunchResult, error)
	// Terminate and GetMachine fail with stowage.ErrNotFound once the machine is gone.
	Terminate(ctx context.Context, id string) error
	GetMachine(ctx context.Context, id string) (Machine, error)
	// ListMachines never passes off a failure as an empty list, as the machines would be taken for gone.
	ListMachines(ctx context.Context, request ListRequest) (MachineList, error)

	// PollInterruptions returns the notices since the last call. One may come more than once.
	PollInterruptions(ctx context.Context) ([]Interruption, error)
	// Inspect changes nothing. What is wrong with the set-up is a finding, and no error.
	Inspect(ctx context.Context, request InspectRequest) (Inspection, error)
	// Sweep deletes what launches have left behind and no machine needs. It never ends a machine.
	Sweep(ctx context.Context, request SweepRequest) error

	embedsDefaults()
}

// Defaults gives a [Provider] its optional methods, and any that later versions add.
type Defaults struct{}

func (Defaults) PollInterruptions(context.Context) ([]Interruption, error) { return nil, nil }
func (Defaults) Inspect(context.Context, InspectRequest) (Inspection, error) {
	return Inspection{}, nil
}
func (Defaults) Sweep(context.Context, SweepRequest) error { return nil }
func (Defaults) embedsDefaults()                           {}

// A ListRequest asks for offerings or for machines.
type ListRequest struct {
	NodeClasses []NodeClass
}

// A Machine is what a launch has made. [LaunchRequest.MachineFor] fills most of it in.
type Machine struct {
	ID             string // the Node's spec.providerID
	Name           string
	Pool           string
	IdempotencyKey string // of the launch that made it
	OfferingID     string
	InstanceType   string
	Region         string
	Zone           string
	CapacityType   string
	State          State
	Launched       time.Time
	// Drift says how it differs from what its node class now selects. Set it only when sure, as it replaces the node.
	Drift string
}

// State is how far a machine is in its life.
type State string

const (
	Pending     State = "Pending"
	Running     State = "Running"
	Terminating State = "Terminating"
)

// A MachineList holds all the cluster's machines, but those of regions that did not answer.
type MachineList struct {
	Machines           []Machine
	UnreachableRegions []string
}

// An Interruption is notice that the cloud takes a machine back.
type Interruption struct {
	MachineID string
	Kind      InterruptionKind
	When      time.Time
}

// InterruptionKind says how sure a notice is.
type InterruptionKind string

const (
	Reclaimed InterruptionKind = "Reclaimed" // the machine is going
	AtRisk    InterruptionKind = "AtRisk"    // it may go soon
)

// A SweepRequest comes every few minutes.
type SweepRequest struct {
	// Everything says that no more launches will come, so what is kept for them goes too.
	Everything bool
}
