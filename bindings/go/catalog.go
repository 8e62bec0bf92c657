package stowage

// #include <stowage/c.h>
import "C"

import (
	"runtime"
	"unsafe"

	"stowage.dev/stowage/stowagepb"
)

// A Catalog is what can be bought, checked and indexed once for any number of calls. It is immutable, and is freed by
// the garbage collector.
type Catalog struct {
	handle *catalogHandle // a copy of the Catalog keeps it alive too
}

type catalogHandle struct{ pointer *C.stowage_catalog }

// NewCatalog indexes an inventory.
func NewCatalog(inventory *stowagepb.Inventory) (*Catalog, error) {
	return newCatalog(&stowagepb.CatalogSource{Source: &stowagepb.CatalogSource_Inventory{Inventory: inventory}})
}

// BuiltInCatalog is a dated estimate of what "aws" or "azure" sells.
func BuiltInCatalog(provider string) (*Catalog, error) {
	return newCatalog(&stowagepb.CatalogSource{Source: &stowagepb.CatalogSource_BuiltIn{BuiltIn: provider}})
}

// ReadCatalog reads a folder of CSV files, such as `stowage catalog` writes.
func ReadCatalog(folder string) (*Catalog, error) {
	return newCatalog(&stowagepb.CatalogSource{Source: &stowagepb.CatalogSource_Folder{Folder: folder}})
}

func newCatalog(source *stowagepb.CatalogSource) (*Catalog, error) {
	var pointer *C.stowage_catalog
	err := call(source, nil, func(request unsafe.Pointer, size C.size_t, out *C.stowage_bytes) C.stowage_code {
		return C.stowage_catalog_new(request, size, &pointer, out)
	})
	if err != nil {
		return nil, err
	}
	handle := &catalogHandle{pointer}
	runtime.AddCleanup(handle, func(pointer *C.stowage_catalog) { C.stowage_catalog_free(pointer) }, pointer)
	return &Catalog{handle}, nil
}

// Inventory is a copy of the catalog's contents, in which every offering has an id.
func (c *Catalog) Inventory() (*stowagepb.Inventory, error) {
	inventory := new(stowagepb.Inventory)
	err := call(nil, inventory, func(_ unsafe.Pointer, _ C.size_t, out *C.stowage_bytes) C.stowage_code {
		defer runtime.KeepAlive(c)
		return C.stowage_catalog_inventory(c.pointer(), out)
	})
	return unlessFailed(inventory, err)
}

// pointer is valid while c is alive.
func (c *Catalog) pointer() *C.stowage_catalog {
	if c == nil || c.handle == nil {
		return nil
	}
	return c.handle.pointer
}

func unlessFailed[T any](value *T, err error) (*T, error) {
	if err != nil {
		return nil, err
	}
	return value, nil
}
