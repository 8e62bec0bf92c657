package stowage

// #include <stowage/c.h>
import "C"

import (
	"context"
	"errors"
)

// The kinds of error, for [errors.Is]. A [Provider] wraps one to say why a call failed for good.
var (
	ErrInvalid   = errors.New("invalid input")
	ErrNotFound  = errors.New("not found")
	ErrExhausted = errors.New("exhausted") // stock or quota at a provider; memory or threads in the library
	ErrDenied    = errors.New("denied")
)

var errorKinds = []struct {
	kind error
	code C.stowage_code
}{
	{ErrInvalid, C.STOWAGE_INVALID_ARGUMENT},
	{ErrNotFound, C.STOWAGE_NOT_FOUND},
	{ErrExhausted, C.STOWAGE_RESOURCE_EXHAUSTED},
	{ErrDenied, C.STOWAGE_PERMISSION_DENIED},
	{context.Canceled, C.STOWAGE_CANCELLED},
	{context.DeadlineExceeded, C.STOWAGE_DEADLINE_EXCEEDED},
}

type libraryError struct {
	kind    error // may be nil
	message string
}

func (e *libraryError) Error() string { return "stowage: " + e.message }
func (e *libraryError) Unwrap() error { return e.kind }

func errorOf(code C.stowage_code, message string) error {
	if message == "" {
		message = "out of memory"
	}
	for _, each := range errorKinds {
		if each.code == code {
			return &libraryError{each.kind, message}
		}
	}
	return &libraryError{nil, message}
}

func codeOf(err error) C.stowage_code {
	if err == nil {
		return C.STOWAGE_OK
	}
	for _, each := range errorKinds {
		if errors.Is(err, each.kind) {
			return each.code
		}
	}
	return C.STOWAGE_UNKNOWN
}
