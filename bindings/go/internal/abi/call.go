// Package abi is the C library in Go's terms. It is the only package that uses cgo.
package abi

// #include <stowage/c.h>
import "C"

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"unsafe"

	"google.golang.org/protobuf/proto"

	"stowage.dev/stowage/stowagepb"
)

// Version is the C library's version, such as "0.1.0".
func Version() string { return C.GoString(C.stowage_version()) }

// A function of the library takes an encoded request, and gives a reply or a message.
type function func(request unsafe.Pointer, size C.size_t, out *C.stowage_bytes) C.stowage_code

// callRaw passes a request, which may be nil, to a function and copies its reply.
func callRaw(request proto.Message, function function) ([]byte, error) {
	encoded, err := proto.Marshal(request)
	if err != nil {
		return nil, Invalid(err.Error())
	}
	var out C.stowage_bytes
	defer C.stowage_bytes_free(&out)
	code := function(unsafe.Pointer(unsafe.SliceData(encoded)), C.size_t(len(encoded)), &out)
	answer := unsafe.Slice((*byte)(out.data), out.size)
	if code != C.STOWAGE_OK {
		return nil, errorOf(code, string(answer))
	}
	return slices.Clone(answer), nil
}

// call decodes the reply too, unless that is nil.
func call(request, reply proto.Message, function function) error {
	answer, err := callRaw(request, function)
	if err != nil || reply == nil {
		return err
	}
	return proto.Unmarshal(answer, reply)
}

// BootData renders a machine's boot data.
func BootData(request *stowagepb.BootDataRequest) ([]byte, error) {
	return callRaw(request, func(request unsafe.Pointer, size C.size_t, out *C.stowage_bytes) C.stowage_code {
		return C.stowage_render_boot_data(request, size, out)
	})
}

// cancellable runs work with a flag that follows ctx.
func cancellable(ctx context.Context, work func(*C.stowage_cancellation) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	flag := C.stowage_cancellation_new()
	if flag == nil {
		return errorOf(C.STOWAGE_RESOURCE_EXHAUSTED, "")
	}
	defer C.stowage_cancellation_free(flag)
	raised := make(chan struct{})
	disarm := context.AfterFunc(ctx, func() {
		C.stowage_cancellation_cancel(flag)
		close(raised)
	})
	err := work(flag)
	if !disarm() {
		<-raised // only then may the flag be freed
	}
	if errors.Is(err, context.Canceled) {
		return cmp.Or(ctx.Err(), err)
	}
	return err
}
