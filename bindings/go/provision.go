package stowage

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"stowage.dev/stowage/internal/abi"
	"stowage.dev/stowage/stowagepb"
)

// ClaimLabel is on every machine that [Provision] launches. Its value is the claim's name.
const ClaimLabel = "stowage.dev/claim"

// InitializedLabel is for a [Cluster] to set to "true" on a node whose claim it stores as READY. It tells a node that has
// stopped being ready from one that is still booting.
const InitializedLabel = "stowage.dev/initialized"

// DrainingTaint is for a [Cluster] to put on a node, with the effect NoSchedule, while its claim is Evicting. It keeps
// evicted daemon pods from coming back.
const DrainingTaint = "stowage.dev/draining"

// Finalizer is for a [Cluster] to keep on each claim's Node until Actions.DeleteNodes names it. Deleting the Node then
// drains it.
const Finalizer = "stowage.dev/termination"

// DiscardLocalVolumesAnnotation, set to "true" on a Node or a PersistentVolume, lets the node go with its local data.
const DiscardLocalVolumesAnnotation = "stowage.dev/discard-local-volumes"

// A Provider is the wire-level form of cloud.Provider, for [Provision]. It serves one cluster, and neither lists nor
// terminates another's machines. Its methods are called from many goroutines at once, and return soon after their
// context ends.
//
// An error that wraps none of this package's means that the call may have taken effect, and it is repeated as it was.
// So is a call that panics, which is reported by the event PROVIDER_PANICKED.
type Provider interface {
	// ListOfferings leaves out an offering with no known price.
	ListOfferings(ctx context.Context, request *stowagepb.ListOfferingsRequest) (*stowagepb.Inventory, error)
	// Launch makes one of the offerings, and at most one machine for an idempotency key. If none is to be had it fails
	// with [ErrExhausted], and may return shortages beside that.
	Launch(ctx context.Context, request *stowagepb.LaunchRequest) (*stowagepb.LaunchResult, error)
	// Terminate and GetMachine fail with [ErrNotFound] once the machine is gone.
	Terminate(ctx context.Context, id string) error
	GetMachine(ctx context.Context, id string) (*stowagepb.Machine, error)
	ListMachines(ctx context.Context) (*stowagepb.MachineList, error)
}

// An InterruptionPoller is a [Provider] that gives notice before it takes machines back.
type InterruptionPoller interface {
	// PollInterruptions returns the notices since the last call. One may come more than once.
	PollInterruptions(ctx context.Context) ([]*stowagepb.Interruption, error)
}

// A Cluster is the way to the Kubernetes objects and to where claims are stored. Its methods are called one at a time.
type Cluster interface {
	// Read may lag behind Apply, except the first time. The snapshot must stay unchanged until the next call of Read or
	// Apply. An error is reported by the event READ_FAILED, and Read is tried again in a second.
	Read(ctx context.Context) (Snapshot, error)
	// Apply carries the actions out in the order of their fields, but DeletePods along with Evict. Whatever fails is
	// asked for again.
	Apply(ctx context.Context, actions *stowagepb.Actions)
	// Changes is called once. Send on its channel whenever Read would give something new.
	Changes() <-chan struct{}
}

// A Snapshot is the cluster as it is. A workload's replicas count only once their Pods exist. An object that cannot be
// read closes only what it concerns, and is reported by the event UNREADABLE.
type Snapshot struct {
	Input  Input
	Claims []*stowagepb.Claim
	// ClusterID tells this cluster from any other that shares its provider's account. It defaults to the UID of the
	// Namespace kube-system, if Input holds that.
	ClusterID string
	// UnreadableClaims names the stored claims that could not be read. Their machines and nodes are left alone.
	UnreadableClaims []string
}

func (s Snapshot) message(ctx context.Context) (*stowagepb.Snapshot, error) {
	input, err := s.Input.liveMessage(ctx)
	message := &stowagepb.Snapshot{Input: input, ClusterId: s.ClusterID, UnreadableClaims: slices.Clone(s.UnreadableClaims)}
	for _, claim := range s.Claims {
		if _, unwritable := proto.Marshal(claim); unwritable != nil {
			message.UnreadableClaims = append(message.UnreadableClaims, strings.ToValidUTF8(claim.Name, "\uFFFD"))
		} else if claim != nil {
			message.Claims = append(message.Claims, claim)
		}
	}
	return message, err
}

// Provision keeps the cluster's machines matched to its pods until ctx ends. It then waits for the calls under way, and
// returns ctx.Err(). It returns another error if an option is out of range or the Cluster panics.
//
// It is the loop alone, for a program that reads and changes the cluster itself. controller.Run is a whole autoscaler.
// Only one may act on a cluster at a time. Stopping is safe at any point, as the next takes over from the claims.
func Provision(ctx context.Context, provider Provider, cluster Cluster, options ProvisionOptions) error {
	if provider == nil || cluster == nil {
		return abi.Invalid("the provider or the cluster is nil")
	}
	running, stop := context.WithCancel(ctx)
	defer stop()
	loop := &loop{ctx: running, stop: stop, provider: provider, cluster: cluster}
	err := abi.Provision(options.Message(), &abi.Responder{Context: running, Answer: loop.answer, Panicked: loop.report}, cluster.Changes)
	return cmp.Or(loop.clusterPanic, err, ctx.Err())
}
