package abi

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

// A Catalog is freed by the garbage collector. A nil one stands for none.
type Catalog struct{ pointer *C.stowage_catalog }

func NewCatalog(source *stowagepb.CatalogSource) (*Catalog, error) {
	var pointer *C.stowage_catalog
	err := call(source, nil, func(request unsafe.Pointer, size C.size_t, out *C.stowage_bytes) C.stowage_code {
		return C.stowage_catalog_new(request, size, &pointer, out)
	})
	if err != nil {
		return nil, err
	}
	catalog := &Catalog{pointer}
	runtime.AddCleanup(catalog, func(pointer *C.stowage_catalog) { C.stowage_catalog_free(pointer) }, pointer)
	return catalog, nil
}

func (c *Catalog) Inventory(reply *stowagepb.Inventory) error {
	defer runtime.KeepAlive(c)
	return call(nil, reply, func(_ unsafe.Pointer, _ C.size_t, out *C.stowage_bytes) C.stowage_code {
		return C.stowage_catalog_inventory(c.orNull(), out)
	})
}

// An Operation is one of the functions that work on a catalog and an input.
type Operation C.function_on_input

var (
	Read        = Operation(C.stowage_read)
	Solve       = Operation(C.stowage_solve)
	Consolidate = Operation(C.stowage_consolidate)
	Verify      = Operation(C.stowage_verify)
	Simulate    = Operation(C.stowage_simulate)
)

func (c *Catalog) Do(ctx context.Context, operation Operation, request, reply proto.Message) error {
	defer runtime.KeepAlive(c)
	return cancellable(ctx, func(flag *C.stowage_cancellation) error {
		return call(request, reply, func(request unsafe.Pointer, size C.size_t, out *C.stowage_bytes) C.stowage_code {
			return C.invoke(C.function_on_input(operation), c.orNull(), request, size, flag, out)
		})
	})
}

func (c *Catalog) orNull() *C.stowage_catalog {
	if c == nil {
		return nil
	}
	return c.pointer
}
