package abi

// #include <stowage/c.h>
import "C"

import (
	"cmp"
	"context"
	"errors"
)

var (
	ErrInvalid   = errors.New("invalid input")
	ErrNotFound  = errors.New("not found")
	ErrExhausted = errors.New("exhausted")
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
	{ErrDenied, C.STOWAGE_UNAUTHENTICATED},
	{context.Canceled, C.STOWAGE_CANCELLED},
	{context.DeadlineExceeded, C.STOWAGE_DEADLINE_EXCEEDED},
}

type libraryError struct {
	code    C.stowage_code
	message string
}

func (e *libraryError) Error() string { return "stowage: " + e.message }

func (e *libraryError) Unwrap() error {
	for _, each := range errorKinds {
		if each.code == e.code {
			return each.kind
		}
	}
	return nil
}

// Invalid is an error of the kind ErrInvalid.
func Invalid(message string) error { return errorOf(C.STOWAGE_INVALID_ARGUMENT, message) }

func errorOf(code C.stowage_code, message string) error {
	if code == C.STOWAGE_OK {
		return nil
	}
	return &libraryError{code, cmp.Or(message, "out of memory")}
}

// statusOf undoes errorOf. An error of no known kind means that a repeat may succeed.
func statusOf(err error) (C.stowage_code, string) {
	if err == nil {
		return C.STOWAGE_OK, ""
	}
	if own, bare := err.(*libraryError); bare {
		return own.code, own.message
	}
	for _, each := range errorKinds {
		if errors.Is(err, each.kind) {
			return each.code, err.Error()
		}
	}
	if own := new(libraryError); errors.As(err, &own) {
		return own.code, err.Error()
	}
	return C.STOWAGE_UNAVAILABLE, err.Error()
}
