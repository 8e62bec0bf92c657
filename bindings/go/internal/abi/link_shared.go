//go:build !stowage_static

package abi

// #cgo pkg-config: stowage-c
import "C"
