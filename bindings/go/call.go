package stowage

// #include <stowage/c.h>
import "C"

import (
	"cmp"
	"context"
	"errors"
	"unsafe"

	"google.golang.org/protobuf/proto"
)

// Version is the C library's version, such as "0.1.0".
func Version() string { return C.GoString(C.stowage_version()) }

// call passes a request to a function of the library and reads its reply. Either may be nil.
func call(request, reply proto.Message, function func(unsafe.Pointer, C.size_t, *C.stowage_bytes) C.stowage_code) error {
	encoded, err := proto.Marshal(request)
	if err != nil {
		return &libraryError{ErrInvalid, err.Error()}
	}
	var out C.stowage_bytes
	defer C.stowage_bytes_free(&out)
	code := function(unsafe.Pointer(unsafe.SliceData(encoded)), C.size_t(len(encoded)), &out)
	answer := unsafe.Slice((*byte)(out.data), out.size)
	if code != C.STOWAGE_OK {
		return errorOf(code, string(answer))
	}
	if reply == nil {
		return nil
	}
	return proto.Unmarshal(answer, reply)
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
