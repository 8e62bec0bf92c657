// Package plan decides what a cluster should buy and give back, and judges plans from anywhere. It changes nothing.
//
//	catalog, err := stowage.BuiltInCatalog("aws")
//	...
//	result, err := plan.Solve(ctx, catalog, stowage.Input{Objects: []runtime.Object{deployment}}, stowage.SolveOptions{})
//	fmt.Println(len(result.Nodes), "nodes for", result.PricePerHour, "an hour")
//
// In each function, catalog may be nil if the input's Problem holds one.
package plan

import (
	"context"

	"google.golang.org/protobuf/proto"

	"stowage.dev/stowage"
	"stowage.dev/stowage/internal/abi"
	"stowage.dev/stowage/internal/wire"
	"stowage.dev/stowage/stowagepb"
)

// A Violation is a rule that a plan breaks.
type Violation struct {
	Rule    string
	Message string
}

// Solve decides which machines to buy and where the pending pods go. A pod that cannot be placed is listed in the plan,
// and is no error.
func Solve(ctx context.Context, catalog *stowage.Catalog, input stowage.Input, options stowage.SolveOptions) (Plan, error) {
	return decoded[Plan](stowage.Solve(ctx, catalog, input, options))
}

// Consolidate decides which machines to give back or replace, and in what order.
func Consolidate(ctx context.Context, catalog *stowage.Catalog, input stowage.Input, options stowage.ConsolidateOptions) (Consolidation, error) {
	return decoded[Consolidation](stowage.Consolidate(ctx, catalog, input, options))
}

// Verify lists the rules that a plan breaks.
func Verify(ctx context.Context, catalog *stowage.Catalog, input stowage.Input, plan Plan) ([]Violation, error) {
	message, err := wire.Encode(plan, new(stowagepb.Plan))
	if err != nil {
		return nil, abi.Invalid(err.Error())
	}
	return violations(stowage.Verify(ctx, catalog, input, message))
}

// VerifyStep lists what makes a step unsafe to start on the cluster as it now is. Give the options that made it.
func VerifyStep(ctx context.Context, catalog *stowage.Catalog, input stowage.Input, step Step, options stowage.ConsolidateOptions) ([]Violation, error) {
	message, err := wire.Encode(step, new(stowagepb.Step))
	if err != nil {
		return nil, abi.Invalid(err.Error())
	}
	return violations(stowage.VerifyStep(ctx, catalog, input, message, options))
}

func violations(messages []*stowagepb.Violation, err error) ([]Violation, error) {
	verdict, err := decoded[struct{ Violations []Violation }](&stowagepb.Verdict{Violations: messages}, err)
	return verdict.Violations, err
}

func decoded[T any](message proto.Message, err error) (result T, _ error) {
	if err != nil {
		return result, err
	}
	return wire.Decode[T](message)
}
