//go:build stowage_static

package abi

// #cgo pkg-config: --static stowage-c
// #cgo LDFLAGS: -static
import "C"
