package stowage

import (
	"stowage.dev/stowage/internal/abi"
	"stowage.dev/stowage/stowagepb"
)

// A Catalog is what can be bought, checked and indexed once for any number of calls. It is immutable, and is freed by
// the garbage collector.
type Catalog struct {
	handle *abi.Catalog
}

// NewCatalog indexes an inventory. It is the wire-level form of cloud.NewCatalog.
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
	handle, err := abi.NewCatalog(source)
	return unlessFailed(&Catalog{handle}, err)
}

// Inventory is a copy of the catalog's contents, in which every offering has an id. It is the wire-level form of
// cloud.InventoryOf.
func (c *Catalog) Inventory() (*stowagepb.Inventory, error) {
	inventory := new(stowagepb.Inventory)
	return unlessFailed(inventory, c.orNone().Inventory(inventory))
}

func (c *Catalog) orNone() *abi.Catalog {
	if c == nil {
		return nil
	}
	return c.handle
}

func unlessFailed[T any](value *T, err error) (*T, error) {
	if err != nil {
		return nil, err
	}
	return value, nil
}
