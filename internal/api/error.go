package api

import (
	"errors"

	"github.com/memvouch/memvouch/internal/fault"
)

// Error is a refusal, as every surface shows it.
type Error struct {
	Code     fault.Code `json:"code"`
	Detail   string     `json:"detail"`
	Reasons  []Reason   `json:"reasons,omitempty"`
	Fallback *Fallback  `json:"fallback,omitempty"`
}

// Fallback is a labelled value to use in place of a withheld one.
type Fallback struct {
	Kind    string `json:"kind"` // "independent" or "cold_source"
	Text    string `json:"text"`
	From    string `json:"from"` // who stated or wrote it
	Trust   Trust  `json:"trust,omitempty"`
	Version int    `json:"version,omitempty"`
}

func (e *Error) Error() string { return e.Detail }

// Unwrap lets errors.Is match the code.
func (e *Error) Unwrap() error { return &fault.Error{Code: e.Code, Detail: e.Detail} }

// ErrorOf gives any error the form of a refusal.
func ErrorOf(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	return &Error{Code: fault.CodeOf(err), Detail: err.Error()}
}
