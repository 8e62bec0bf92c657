package abi

// #include <stowage/c.h>
import "C"

import (
	"context"
	"unsafe"

	"stowage.dev/stowage/stowagepb"
)

// Provision runs a provisioner until the responder's context ends, and wakes it at each change.
func Provision(options *stowagepb.DriverOptions, responder *Responder, subscribe func() <-chan struct{}) error {
	var provisioner *C.stowage_provisioner
	handle, err := responder.construct(options, func(request unsafe.Pointer, size C.size_t, callbacks *C.stowage_callbacks, out *C.stowage_bytes) C.stowage_code {
		return C.stowage_provisioner_new(request, size, callbacks, &provisioner, out)
	})
	if err != nil {
		return err
	}
	defer handle.Delete()
	defer C.stowage_provisioner_free(provisioner)

	var changes <-chan struct{}
	if err := Contain(func() { changes = subscribe() }); err != nil {
		return err
	}
	running, stop := context.WithCancel(responder.Context)
	relayed := start(func() { relay(running, changes, provisioner) })
	defer func() { stop(); <-relayed }()
	return call(nil, nil, func(_ unsafe.Pointer, _ C.size_t, out *C.stowage_bytes) C.stowage_code {
		return C.stowage_provisioner_run(provisioner, out)
	})
}

// relay wakes the provisioner at each change, and stops it when ctx ends.
func relay(ctx context.Context, changes <-chan struct{}, provisioner *C.stowage_provisioner) {
	for {
		select {
		case <-ctx.Done():
			C.stowage_provisioner_stop(provisioner)
			return
		case _, open := <-changes:
			if !open {
				changes = nil
			}
			C.stowage_provisioner_wake(provisioner)
		}
	}
}
