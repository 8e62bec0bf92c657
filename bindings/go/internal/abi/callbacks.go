package abi

// #include <stdlib.h>
// #include "callbacks.h"
import "C"

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime/cgo"
	"runtime/debug"
	"time"
	"unsafe"

	"google.golang.org/protobuf/proto"
)

// A Question names a callback.
type Question C.int

const (
	ListOfferings     Question = C.STOWAGE_LIST_OFFERINGS
	Launch            Question = C.STOWAGE_LAUNCH
	Terminate         Question = C.STOWAGE_TERMINATE
	GetMachine        Question = C.STOWAGE_GET_MACHINE
	ListMachines      Question = C.STOWAGE_LIST_MACHINES
	PollInterruptions Question = C.STOWAGE_POLL_INTERRUPTIONS
	Inspect           Question = C.STOWAGE_INSPECT
	Sweep             Question = C.STOWAGE_SWEEP

	ReadCluster  Question = C.ASK_READ
	ApplyActions Question = C.ASK_APPLY
	HTTP         Question = C.ASK_HTTP
	Log          Question = C.ASK_LOG
	Wait         Question = C.ASK_WAIT
	SetSoldOut   Question = C.ASK_SET_SOLD_OUT
	Reclaim      Question = C.ASK_RECLAIM
)

// The library cannot tell a callback to give up, so it is asked this often.
const pollInterval = 50 * time.Millisecond

// A Responder answers the callbacks of one object of the library's.
type Responder struct {
	// Context is the parent of each call's. Once it has ended, Answer is no longer called.
	Context context.Context
	// Answer's context also ends when the library gives up on the call. The reply is sent beside an error too.
	Answer func(context.Context, *Call) (proto.Message, error)
	// Panicked is told of a panic in Answer, with its stack.
	Panicked func(Question, error)

	makeProvider func(cluster string) *C.stowage_provider
}

// A Call lasts until Answer returns.
type Call struct {
	Question Question
	request  []byte
	pointer  *C.stowage_call
}

// Request decodes what is asked.
func (c *Call) Request(message proto.Message) error { return proto.Unmarshal(c.request, message) }

// Reply answers ahead of Answer's return, so that Write may follow.
func (c *Call) Reply(reply proto.Message, err error) {
	encoded, unwritable := proto.Marshal(reply)
	if unwritable != nil {
		encoded, err = nil, errors.Join(err, unwritable)
	}
	code, message := statusOf(err)
	text := append([]byte(message), 0)
	C.stowage_call_answer(c.pointer, code, (*C.char)(unsafe.Pointer(&text[0])), unsafe.Pointer(unsafe.SliceData(encoded)), C.size_t(len(encoded)))
}

// ErrEnough is from Write, once the library wants no more.
var ErrEnough = errors.New("no more is wanted")

// Write hands over the next piece of an HTTP reply's body.
func (c *Call) Write(piece []byte) (int, error) {
	if C.stowage_call_write(c.pointer, unsafe.Pointer(unsafe.SliceData(piece)), C.size_t(len(piece))) == 0 {
		return 0, ErrEnough
	}
	return len(piece), nil
}

// context ends at the call's deadline, if it has one.
func (c *Call) context(parent context.Context) (context.Context, context.CancelFunc) {
	left := C.stowage_call_time_left(c.pointer)
	if left > math.MaxInt64/1_000_000 {
		return context.WithCancel(parent)
	}
	return context.WithTimeout(parent, time.Duration(left)*time.Millisecond)
}

//export stowage_go_answer
func stowage_go_answer(handle C.uintptr_t, question C.int, data *C.uint8_t, size C.size_t, pointer *C.stowage_call) {
	responder := cgo.Handle(handle).Value().(*Responder)
	call := &Call{Question(question), unsafe.Slice((*byte)(data), size), pointer}
	if err := responder.Context.Err(); err != nil {
		call.Reply(nil, err)
		return
	}
	ctx, cancel := call.context(responder.Context)
	defer cancel()
	ended := start(func() { call.Reply(responder.Answer(ctx, call)) })
	poll := time.NewTicker(pollInterval)
	defer poll.Stop()
	for {
		select {
		case panicked := <-ended:
			if panicked != nil {
				call.Reply(nil, errorOf(C.STOWAGE_INTERNAL, "panicked"))
				responder.Panicked(call.Question, panicked)
			}
			return
		case <-poll.C:
			// At its deadline the context ends by itself, with the right error.
			deadline, timed := ctx.Deadline()
			if C.stowage_call_time_left(pointer) == 0 && (!timed || time.Until(deadline) > pollInterval) {
				cancel()
			}
		}
	}
}

//export stowage_go_make_provider
func stowage_go_make_provider(handle C.uintptr_t, cluster *C.char) *C.stowage_provider {
	return cgo.Handle(handle).Value().(*Responder).makeProvider(C.GoString(cluster))
}

// Contain turns a panic into an error.
func Contain(work func()) error { return <-start(work) }

// start runs work on a goroutine of its own, so that neither a panic nor runtime.Goexit can unwind through C.
func start(work func()) <-chan error {
	ended := make(chan error)
	go func() {
		returned := false
		defer func() {
			if cause := recover(); cause != nil {
				ended <- fmt.Errorf("stowage: panic: %v\n%s", cause, debug.Stack())
			} else if !returned {
				ended <- fmt.Errorf("stowage: runtime.Goexit in a callback\n%s", debug.Stack())
			}
			close(ended)
		}()
		work()
		returned = true
	}()
	return ended
}

// construct calls a constructor of the library's with callbacks that lead to r. Delete the handle once the object is
// freed.
func (r *Responder) construct(request proto.Message, constructor func(unsafe.Pointer, C.size_t, *C.stowage_callbacks, *C.stowage_bytes) C.stowage_code) (cgo.Handle, error) {
	// In C's memory, as Go may not hold a pointer that is only a number.
	callbacks := (*C.stowage_callbacks)(C.malloc(C.sizeof_stowage_callbacks))
	defer C.free(unsafe.Pointer(callbacks))
	handle := cgo.NewHandle(r)
	C.stowage_go_fill(callbacks, C.uintptr_t(handle))
	err := call(request, nil, func(request unsafe.Pointer, size C.size_t, out *C.stowage_bytes) C.stowage_code {
		return constructor(request, size, callbacks, out)
	})
	if err != nil {
		handle.Delete()
	}
	return handle, err
}
