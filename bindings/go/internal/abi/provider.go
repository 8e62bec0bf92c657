package abi

// #include "callbacks.h"
import "C"

import (
	"context"
	"math"
	"runtime"
	"runtime/cgo"
	"time"
	"unsafe"

	"google.golang.org/protobuf/proto"

	"stowage.dev/stowage/stowagepb"
)

// A Provider is the library's handle on a source of machines. It is freed by the garbage collector.
type Provider struct{ pointer *C.stowage_provider }

// NewProvider makes a built-in provider, or with an empty source one that asks the responder.
func NewProvider(source *stowagepb.ProviderSource, responder *Responder) (*Provider, error) {
	var pointer *C.stowage_provider
	handle, err := responder.construct(source, func(request unsafe.Pointer, size C.size_t, callbacks *C.stowage_callbacks, out *C.stowage_bytes) C.stowage_code {
		return C.stowage_provider_new(request, size, callbacks, &pointer, out)
	})
	if err != nil {
		return nil, err
	}
	provider := &Provider{pointer}
	runtime.AddCleanup(provider, func(pointer *C.stowage_provider) {
		go func() { // as it waits for threads
			C.stowage_provider_free(pointer)
			handle.Delete()
		}()
	}, pointer)
	return provider, nil
}

// Ask calls a method of a built-in provider. A controller that ctx comes from adopts the provider first.
func (p *Provider) Ask(ctx context.Context, method Question, request, reply proto.Message) error {
	defer runtime.KeepAlive(p)
	if controller, within := ctx.Value(controllerKey{}).(*Controller); within {
		if err := controller.adopt(p); err != nil {
			return err
		}
	}
	left := int64(math.MaxInt64)
	if deadline, timed := ctx.Deadline(); timed {
		left = max(time.Until(deadline).Milliseconds(), 0)
	}
	return cancellable(ctx, func(flag *C.stowage_cancellation) error {
		return call(request, reply, func(request unsafe.Pointer, size C.size_t, out *C.stowage_bytes) C.stowage_code {
			return C.stowage_provider_call(p.pointer, C.stowage_method(method), request, size, C.int64_t(left), flag, out)
		})
	})
}

// LaunchError is nil if the launch made a machine.
func LaunchError(outcome *stowagepb.LaunchOutcome) error {
	return errorOf(C.stowage_code(outcome.Code), outcome.Message)
}

// A Rig is what the conformance suite works on. The flags say which of its questions the responder takes.
type Rig struct {
	Responder
	NewProvider               func(cluster string) *Provider // nil on failure; must not panic
	Waits, SellsOut, Reclaims bool
}

func CheckConformance(request *stowagepb.ConformanceRequest, rig Rig, report *stowagepb.ConformanceReport) error {
	var made []*Provider
	defer runtime.KeepAlive(&made)
	rig.makeProvider = func(cluster string) *C.stowage_provider {
		provider := rig.NewProvider(cluster)
		if provider == nil {
			return nil
		}
		made = append(made, provider)
		return provider.pointer
	}
	handle := cgo.NewHandle(&rig.Responder)
	defer handle.Delete()
	flag := map[bool]C.int{true: 1}
	return call(request, report, func(request unsafe.Pointer, size C.size_t, out *C.stowage_bytes) C.stowage_code {
		return C.stowage_go_check_conformance(request, size, C.uintptr_t(handle), flag[rig.Waits], flag[rig.SellsOut], flag[rig.Reclaims], out)
	})
}
