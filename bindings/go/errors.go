package stowage

import "stowage.dev/stowage/internal/abi"

// The kinds of error, for errors.Is. A provider wraps one to say why a call failed for good.
var (
	ErrInvalid   = abi.ErrInvalid
	ErrNotFound  = abi.ErrNotFound
	ErrExhausted = abi.ErrExhausted // stock or quota at a provider; memory or threads in the library
	ErrDenied    = abi.ErrDenied
)
