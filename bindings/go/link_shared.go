//go:build !stowage_static

package stowage

// #cgo pkg-config: stowage-c
import "C"
