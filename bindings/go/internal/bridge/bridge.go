// Package bridge lets the library call a cloud.Provider.
package bridge

import (
	"context"
	"fmt"

	"google.golang.org/protobuf/proto"

	"stowage.dev/stowage/cloud"
	"stowage.dev/stowage/internal/abi"
	"stowage.dev/stowage/internal/wire"
	"stowage.dev/stowage/stowagepb"
)

// Bind gives the library's handle on a provider, whose calls get contexts that descend from ctx.
func Bind(ctx context.Context, provider cloud.Provider, panicked func(error)) (*abi.Provider, error) {
	if provider == nil {
		return nil, abi.Invalid("the provider is nil")
	}
	return abi.NewProvider(new(stowagepb.ProviderSource), &abi.Responder{
		Context:  ctx,
		Answer:   func(ctx context.Context, call *abi.Call) (proto.Message, error) { return answer(ctx, call, provider) },
		Panicked: func(_ abi.Question, err error) { panicked(err) },
	})
}

type (
	none          struct{}
	byID          struct{ ID string }
	interruptions struct{ Interruptions []cloud.Interruption }
)

func answer(ctx context.Context, call *abi.Call, provider cloud.Provider) (proto.Message, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	switch call.Question {
	case abi.ListOfferings:
		return serve(ctx, call, new(stowagepb.ListOfferingsRequest), new(stowagepb.Inventory), provider.ListOfferings)
	case abi.Launch:
		return serve(ctx, call, new(stowagepb.LaunchRequest), new(stowagepb.LaunchResult), provider.Launch)
	case abi.Terminate:
		return serve(ctx, call, new(stowagepb.MachineRequest), nil, func(ctx context.Context, request byID) (none, error) {
			return none{}, provider.Terminate(ctx, request.ID)
		})
	case abi.GetMachine:
		return serve(ctx, call, new(stowagepb.MachineRequest), new(stowagepb.Machine), func(ctx context.Context, request byID) (cloud.Machine, error) {
			return provider.GetMachine(ctx, request.ID)
		})
	case abi.ListMachines:
		return serve(ctx, call, new(stowagepb.ListMachinesRequest), new(stowagepb.MachineList), provider.ListMachines)
	case abi.PollInterruptions:
		notices, err := provider.PollInterruptions(ctx)
		return encode(interruptions{notices}, new(stowagepb.InterruptionList), err)
	case abi.Inspect:
		return serve(ctx, call, new(stowagepb.InspectRequest), new(stowagepb.Inspection), provider.Inspect)
	case abi.Sweep:
		return serve(ctx, call, new(stowagepb.SweepRequest), nil, func(ctx context.Context, request cloud.SweepRequest) (none, error) {
			return none{}, provider.Sweep(ctx, request)
		})
	default:
		return nil, nil
	}
}

// Request decodes a call's request into an everyday struct, by way of message.
func Request[T any](call *abi.Call, message proto.Message) (request T, _ error) {
	if err := call.Request(message); err != nil {
		return request, err
	}
	return wire.Decode[T](message)
}

func serve[In, Out any](ctx context.Context, call *abi.Call, message, reply proto.Message, method func(context.Context, In) (Out, error)) (proto.Message, error) {
	request, err := Request[In](call, message)
	if err != nil {
		return nil, err
	}
	result, err := method(ctx, request)
	return encode(result, reply, err)
}

func encode(result any, reply proto.Message, err error) (proto.Message, error) {
	if reply == nil {
		return nil, err
	}
	if _, unwritable := wire.Encode(result, reply); unwritable != nil {
		// Of no kind, as the call may have taken effect.
		return nil, fmt.Errorf("the provider's reply is bad: %v", unwritable)
	}
	return reply, err
}
