package cloud

import (
	"context"
	"log/slog"

	"google.golang.org/protobuf/proto"

	"stowage.dev/stowage/internal/abi"
	"stowage.dev/stowage/internal/transport"
	"stowage.dev/stowage/internal/wire"
	"stowage.dev/stowage/stowagepb"
)

// Open gives the clouds of a providers file, as `stowage run --config` does, and follows edits to it.
// docs/providers/config.md describes the file. Requests go through net/http.
func Open(path string) (Provider, error) {
	return open(&stowagepb.ProviderSource{Source: &stowagepb.ProviderSource_Path{Path: path}})
}

// Parse is [Open] for the text of such a file. Relative paths in it start from the working directory.
func Parse(text []byte) (Provider, error) {
	return open(&stowagepb.ProviderSource{Source: &stowagepb.ProviderSource_Text{Text: &stowagepb.Manifest{Name: "providers", Text: text}}})
}

func open(source *stowagepb.ProviderSource) (Provider, error) {
	clouds := new(transport.Clouds)
	handle, err := abi.NewProvider(source, &abi.Responder{
		Context: context.Background(),
		Answer: func(ctx context.Context, call *abi.Call) (proto.Message, error) {
			return transport.Answer(ctx, call, clouds.For, slog.Default())
		},
		Panicked: func(_ abi.Question, err error) { slog.Error(err.Error()) },
	})
	if err != nil {
		return nil, err
	}
	return builtIn{handle: handle}, nil
}

type builtIn struct {
	Defaults
	handle *abi.Provider
}

func (b builtIn) ListOfferings(ctx context.Context, request ListRequest) (Inventory, error) {
	return ask[Inventory](ctx, b, abi.ListOfferings, request, new(stowagepb.ListOfferingsRequest), new(stowagepb.Inventory))
}

func (b builtIn) Launch(ctx context.Context, request LaunchRequest) (LaunchResult, error) {
	outcome := new(stowagepb.LaunchOutcome)
	reply, err := ask[struct{ Result LaunchResult }](ctx, b, abi.Launch, request, new(stowagepb.LaunchRequest), outcome)
	if err != nil {
		return LaunchResult{}, err
	}
	return reply.Result, abi.LaunchError(outcome)
}

func (b builtIn) Terminate(ctx context.Context, id string) error {
	return b.handle.Ask(ctx, abi.Terminate, &stowagepb.MachineRequest{Id: id}, nil)
}

func (b builtIn) GetMachine(ctx context.Context, id string) (Machine, error) {
	return ask[Machine](ctx, b, abi.GetMachine, struct{ ID string }{id}, new(stowagepb.MachineRequest), new(stowagepb.Machine))
}

func (b builtIn) ListMachines(ctx context.Context, request ListRequest) (MachineList, error) {
	return ask[MachineList](ctx, b, abi.ListMachines, request, new(stowagepb.ListMachinesRequest), new(stowagepb.MachineList))
}

func (b builtIn) PollInterruptions(ctx context.Context) ([]Interruption, error) {
	reply := new(stowagepb.InterruptionList)
	if err := b.handle.Ask(ctx, abi.PollInterruptions, nil, reply); err != nil {
		return nil, err
	}
	list, err := wire.Decode[struct{ Interruptions []Interruption }](reply)
	return list.Interruptions, err
}

func (b builtIn) Inspect(ctx context.Context, request InspectRequest) (Inspection, error) {
	return ask[Inspection](ctx, b, abi.Inspect, request, new(stowagepb.InspectRequest), new(stowagepb.Inspection))
}

func (b builtIn) Sweep(ctx context.Context, request SweepRequest) error {
	return b.handle.Ask(ctx, abi.Sweep, &stowagepb.SweepRequest{Everything: request.Everything}, nil)
}

func ask[Result any](ctx context.Context, b builtIn, method abi.Question, request any, message, reply proto.Message) (result Result, _ error) {
	if _, err := wire.Encode(request, message); err != nil {
		return result, abi.Invalid(err.Error())
	}
	if err := b.handle.Ask(ctx, method, message, reply); err != nil {
		return result, err
	}
	return wire.Decode[Result](reply)
}
