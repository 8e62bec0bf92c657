// Package stowage decides which cloud machines a Kubernetes cluster should buy, where its pods go, and which machines
// it can give back. Start from the package for your task:
//
//   - [stowage.dev/stowage/controller] runs a whole autoscaler.
//   - [stowage.dev/stowage/cloud] has the built-in providers, and what it takes to write one.
//   - [stowage.dev/stowage/cloudtest] is the conformance suite for a provider.
//   - [stowage.dev/stowage/plan] solves, consolidates and verifies, and changes nothing.
//   - [stowage.dev/stowage/sim] replays a scenario in virtual time.
//
// This package has what they share: [Input], [Catalog], [Money], the options and the kinds of error. Its functions that
// take or give the messages of stowagepb are the wire-level API under them, for storing or forwarding those messages.
//
// The module calls the C library libstowage_c, which it finds through pkg-config. To build and install that:
//
//	go run stowage.dev/stowage/cmd/install-c
//
// Build with the tag stowage_static to link it statically. Every function may be called from many goroutines at once,
// and none changes its arguments. Nothing needs closing. Fields may be added to any struct, so name them in literals.
package stowage

import "stowage.dev/stowage/internal/abi"

// Version is the C library's version, such as "0.1.0".
func Version() string { return abi.Version() }
