package abi

// #include <stowage/c.h>
import "C"

import (
	"context"
	"runtime"
	"runtime/cgo"
	"sync"
	"unsafe"

	"stowage.dev/stowage/stowagepb"
)

// A Controller's zero value is ready for Open. Its methods are safe before that, and after Close.
type Controller struct {
	mutex     sync.RWMutex
	pointer   *C.stowage_controller
	handle    cgo.Handle
	providers sync.Map // keeps those that it uses from the garbage collector
}

type controllerKey struct{}

// Within marks the context for the controller's provider, so that built-in providers find it through any wrapper.
func (c *Controller) Within(ctx context.Context) context.Context {
	return context.WithValue(ctx, controllerKey{}, c)
}

func (c *Controller) Open(options *stowagepb.ControllerOptions, provider *Provider, responder *Responder) (err error) {
	defer runtime.KeepAlive(provider)
	var pointer *C.stowage_controller
	c.handle, err = responder.construct(options, func(request unsafe.Pointer, size C.size_t, callbacks *C.stowage_callbacks, out *C.stowage_bytes) C.stowage_code {
		return C.stowage_controller_new(request, size, provider.pointer, callbacks, &pointer, out)
	})
	if err != nil {
		return err
	}
	c.providers.Store(provider, nil)
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.pointer = pointer
	return nil
}

// Close follows an Open that has succeeded, once Run has returned.
func (c *Controller) Close() {
	c.mutex.Lock()
	pointer := c.pointer
	c.pointer = nil
	c.mutex.Unlock()
	C.stowage_controller_free(pointer)
	c.handle.Delete()
	c.providers.Clear()
}

// Run returns once ctx has ended and the controller has stopped, or if it cannot start.
func (c *Controller) Run(ctx context.Context) error {
	defer context.AfterFunc(ctx, func() {
		c.use(func(*C.stowage_bytes) C.stowage_code {
			C.stowage_controller_stop(c.pointer)
			return C.STOWAGE_OK
		})
	})()
	_, err := c.use(func(out *C.stowage_bytes) C.stowage_code { return C.stowage_controller_run(c.pointer, out) })
	return err
}

// Page is the text for an HTTP path.
func (c *Controller) Page(path string) ([]byte, error) {
	text := append([]byte(path), 0)
	return c.use(func(out *C.stowage_bytes) C.stowage_code {
		return C.stowage_controller_page(c.pointer, (*C.char)(unsafe.Pointer(&text[0])), out)
	})
}

func (c *Controller) adopt(provider *Provider) error {
	c.providers.Store(provider, nil)
	_, err := c.use(func(out *C.stowage_bytes) C.stowage_code {
		return C.stowage_controller_adopt(c.pointer, provider.pointer, out)
	})
	return err
}

func (c *Controller) use(work func(out *C.stowage_bytes) C.stowage_code) ([]byte, error) {
	c.mutex.RLock()
	defer c.mutex.RUnlock()
	if c.pointer == nil {
		return nil, errorOf(C.STOWAGE_UNAVAILABLE, "the controller is not running")
	}
	return callRaw(nil, func(_ unsafe.Pointer, _ C.size_t, out *C.stowage_bytes) C.stowage_code { return work(out) })
}
