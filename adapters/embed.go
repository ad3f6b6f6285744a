// Package adapters carries the conformance suite's Python adapters and their pins inside the binary.
package adapters

import "embed"

// Files holds the helper, the template, the peers' adapters and their pins.
//
//go:embed *.py pins
var Files embed.FS
