// Package stowage decides which cloud machines a Kubernetes cluster should buy, where its pods go, and which machines
// it can give back.
//
//	catalog, err := stowage.BuiltInCatalog("aws")
//	...
//	plan, err := stowage.Solve(ctx, catalog, stowage.Input{Objects: []runtime.Object{deployment}}, stowage.SolveOptions{})
//
// It calls the C library libstowage_c, which it finds through pkg-config. Build with the tag stowage_static to link
// that statically. Every function may be called from many goroutines at once, and none changes its arguments.
// Fields may be added to any struct, so name them in literals.
package stowage
