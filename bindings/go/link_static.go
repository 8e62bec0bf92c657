//go:build stowage_static

package stowage

// #cgo pkg-config: --static stowage-c
// #cgo LDFLAGS: -static
import "C"
