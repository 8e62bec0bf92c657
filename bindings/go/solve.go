package stowage

import (
	"context"

	"google.golang.org/protobuf/proto"

	"stowage.dev/stowage/internal/abi"
	"stowage.dev/stowage/stowagepb"
)

// Solve is the wire-level form of plan.Solve. Here and below, catalog may be nil if the input's Problem holds one.
func Solve(ctx context.Context, catalog *Catalog, input Input, options SolveOptions) (*stowagepb.Plan, error) {
	plan := new(stowagepb.Plan)
	return unlessFailed(plan, ask(ctx, abi.Solve, catalog, input, plan, func(input *stowagepb.Input) proto.Message {
		return &stowagepb.SolveRequest{Input: input, Options: options.message()}
	}))
}

// Consolidate is the wire-level form of plan.Consolidate.
func Consolidate(ctx context.Context, catalog *Catalog, input Input, options ConsolidateOptions) (*stowagepb.Consolidation, error) {
	result := new(stowagepb.Consolidation)
	return unlessFailed(result, ask(ctx, abi.Consolidate, catalog, input, result, func(input *stowagepb.Input) proto.Message {
		return &stowagepb.ConsolidateRequest{Input: input, Options: options.message()}
	}))
}

// Verify is the wire-level form of plan.Verify.
func Verify(ctx context.Context, catalog *Catalog, input Input, plan *stowagepb.Plan) ([]*stowagepb.Violation, error) {
	verdict := new(stowagepb.Verdict)
	err := ask(ctx, abi.Verify, catalog, input, verdict, func(input *stowagepb.Input) proto.Message {
		return &stowagepb.VerifyRequest{Input: input, Subject: &stowagepb.VerifyRequest_Plan{Plan: plan}}
	})
	return verdict.Violations, err
}

// VerifyStep is the wire-level form of plan.VerifyStep.
func VerifyStep(ctx context.Context, catalog *Catalog, input Input, step *stowagepb.Step, options ConsolidateOptions) ([]*stowagepb.Violation, error) {
	verdict := new(stowagepb.Verdict)
	err := ask(ctx, abi.Verify, catalog, input, verdict, func(input *stowagepb.Input) proto.Message {
		subject := &stowagepb.VerifyRequest_Step{Step: step}
		return &stowagepb.VerifyRequest{Input: input, Subject: subject, Options: options.message()}
	})
	return verdict.Violations, err
}

// Simulate is the wire-level form of sim.Run.
func Simulate(ctx context.Context, catalog *Catalog, input Input, scenario *stowagepb.Manifest) (*stowagepb.SimulationReport, error) {
	report := new(stowagepb.SimulationReport)
	return unlessFailed(report, ask(ctx, abi.Simulate, catalog, input, report, func(input *stowagepb.Input) proto.Message {
		return &stowagepb.SimulateRequest{Input: input, Scenario: scenario}
	}))
}

// Read gives the problem that the other functions would work on, to change or to use again. With a catalog, the
// problem holds it too, and `stowage plan -f` reads it once marshalled.
func Read(ctx context.Context, catalog *Catalog, input Input) (*stowagepb.Reading, error) {
	reading := new(stowagepb.Reading)
	return unlessFailed(reading, ask(ctx, abi.Read, catalog, input, reading, func(input *stowagepb.Input) proto.Message {
		return input
	}))
}

func ask(ctx context.Context, operation abi.Operation, catalog *Catalog, input Input, reply proto.Message, wrap func(*stowagepb.Input) proto.Message) error {
	message, err := input.message(ctx)
	if err != nil {
		return err
	}
	return catalog.orNone().Do(ctx, operation, wrap(message), reply)
}
