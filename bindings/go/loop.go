package stowage

import (
	"context"
	"strings"
	"sync"

	"google.golang.org/protobuf/proto"

	"stowage.dev/stowage/internal/abi"
	"stowage.dev/stowage/stowagepb"
)

// A loop answers the callbacks of one run of Provision.
type loop struct {
	ctx          context.Context
	stop         context.CancelFunc
	provider     Provider
	cluster      Cluster
	clusterPanic error // touched only on Provision's goroutine

	mutex          sync.Mutex
	providerPanics []*stowagepb.Event // not yet reported
}

func forCluster(question abi.Question) bool {
	return question == abi.ReadCluster || question == abi.ApplyActions
}

func (l *loop) answer(ctx context.Context, call *abi.Call) (proto.Message, error) {
	if forCluster(call.Question) {
		return l.askCluster(call)
	}
	return l.askProvider(ctx, call)
}

func (l *loop) report(question abi.Question, panicked error) {
	if forCluster(question) {
		l.clusterPanic = panicked
		l.stop()
		return
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	message := strings.ToValidUTF8(panicked.Error(), "\uFFFD")
	l.providerPanics = append(l.providerPanics, &stowagepb.Event{Reason: "PROVIDER_PANICKED", Warning: true, Message: message})
}

func (l *loop) takeProviderPanics() (events []*stowagepb.Event) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	events, l.providerPanics = l.providerPanics, nil
	return events
}

func (l *loop) askCluster(call *abi.Call) (proto.Message, error) {
	if call.Question == abi.ApplyActions {
		return with(call, func(actions *stowagepb.Actions) (proto.Message, error) {
			l.cluster.Apply(l.ctx, actions)
			return nil, nil
		})
	}
	if events := l.takeProviderPanics(); events != nil {
		l.cluster.Apply(l.ctx, &stowagepb.Actions{Events: events})
	}
	snapshot, err := l.cluster.Read(l.ctx)
	if err != nil {
		return nil, err
	}
	return snapshot.message(l.ctx)
}

func (l *loop) askProvider(ctx context.Context, call *abi.Call) (proto.Message, error) {
	switch call.Question {
	case abi.ListOfferings:
		return with(call, func(request *stowagepb.ListOfferingsRequest) (proto.Message, error) {
			return l.provider.ListOfferings(ctx, request)
		})
	case abi.Launch:
		return with(call, func(request *stowagepb.LaunchRequest) (proto.Message, error) {
			return l.provider.Launch(ctx, request)
		})
	case abi.Terminate:
		return with(call, func(request *stowagepb.MachineRequest) (proto.Message, error) {
			return nil, l.provider.Terminate(ctx, request.Id)
		})
	case abi.GetMachine:
		return with(call, func(request *stowagepb.MachineRequest) (proto.Message, error) {
			return l.provider.GetMachine(ctx, request.Id)
		})
	case abi.ListMachines:
		return l.provider.ListMachines(ctx)
	case abi.PollInterruptions:
		poller, polls := l.provider.(InterruptionPoller)
		if !polls {
			return nil, nil
		}
		interruptions, err := poller.PollInterruptions(ctx)
		return &stowagepb.InterruptionList{Interruptions: interruptions}, err
	default:
		return nil, nil
	}
}

// with reads a request of the type that handle takes.
func with[T any, Request interface {
	*T
	proto.Message
}](call *abi.Call, handle func(Request) (proto.Message, error)) (proto.Message, error) {
	request := Request(new(T))
	if err := call.Request(request); err != nil {
		return nil, err
	}
	return handle(request)
}
