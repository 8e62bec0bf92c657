package stowage

/*
#include <stowage/c.h>

typedef stowage_code (*function_on_input)(const stowage_catalog*, const void*, size_t, const stowage_cancellation*,
                                          stowage_bytes*);

static stowage_code invoke(function_on_input function, const stowage_catalog* catalog, const void* request, size_t size,
                           const stowage_cancellation* cancellation, stowage_bytes* out) {
  return function(catalog, request, size, cancellation, out);
}
*/
import "C"

import (
	"context"
	"runtime"
	"unsafe"

	"google.golang.org/protobuf/proto"

	"stowage.dev/stowage/stowagepb"
)

// Solve decides which machines to buy and where the pending pods go. A pod that cannot be placed is listed in the plan,
// and is no error. Here and below, catalog may be nil if the input's Problem holds one.
func Solve(ctx context.Context, catalog *Catalog, input Input, options SolveOptions) (*stowagepb.Plan, error) {
	plan := new(stowagepb.Plan)
	return unlessFailed(plan, ask(ctx, C.stowage_solve, catalog, input, plan, func(input *stowagepb.Input) proto.Message {
		return &stowagepb.SolveRequest{Input: input, Options: options.message()}
	}))
}

// Consolidate decides which machines to give back or replace, and in what order.
func Consolidate(ctx context.Context, catalog *Catalog, input Input, options ConsolidateOptions) (*stowagepb.Consolidation, error) {
	result := new(stowagepb.Consolidation)
	return unlessFailed(result, ask(ctx, C.stowage_consolidate, catalog, input, result, func(input *stowagepb.Input) proto.Message {
		return &stowagepb.ConsolidateRequest{Input: input, Options: options.message()}
	}))
}

// Verify lists the rules that a plan breaks. The plan may come from anywhere.
func Verify(ctx context.Context, catalog *Catalog, input Input, plan *stowagepb.Plan) ([]*stowagepb.Violation, error) {
	verdict := new(stowagepb.Verdict)
	err := ask(ctx, C.stowage_verify, catalog, input, verdict, func(input *stowagepb.Input) proto.Message {
		return &stowagepb.VerifyRequest{Input: input, Subject: &stowagepb.VerifyRequest_Plan{Plan: plan}}
	})
	return verdict.Violations, err
}

// VerifyStep lists what makes a step of a consolidation unsafe to start on the cluster as it now is.
func VerifyStep(ctx context.Context, catalog *Catalog, input Input, step *stowagepb.Step, options ConsolidateOptions) ([]*stowagepb.Violation, error) {
	verdict := new(stowagepb.Verdict)
	err := ask(ctx, C.stowage_verify, catalog, input, verdict, func(input *stowagepb.Input) proto.Message {
		subject := &stowagepb.VerifyRequest_Step{Step: step}
		return &stowagepb.VerifyRequest{Input: input, Subject: subject, Options: options.message()}
	})
	return verdict.Violations, err
}

// Read gives the problem that the other functions would work on, to change or to use again. With a catalog, the
// problem holds it too, and `stowage plan -f` reads it once marshalled.
func Read(ctx context.Context, catalog *Catalog, input Input) (*stowagepb.Reading, error) {
	reading := new(stowagepb.Reading)
	return unlessFailed(reading, ask(ctx, C.stowage_read, catalog, input, reading, func(input *stowagepb.Input) proto.Message {
		return input
	}))
}

func ask(ctx context.Context, function unsafe.Pointer, catalog *Catalog, input Input, reply proto.Message, wrap func(*stowagepb.Input) proto.Message) error {
	message, err := input.message(ctx)
	if err != nil {
		return err
	}
	defer runtime.KeepAlive(catalog)
	return cancellable(ctx, func(flag *C.stowage_cancellation) error {
		return call(wrap(message), reply, func(request unsafe.Pointer, size C.size_t, out *C.stowage_bytes) C.stowage_code {
			return C.invoke(C.function_on_input(function), catalog.pointer(), request, size, flag, out)
		})
	})
}
