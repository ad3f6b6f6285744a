package policy

import (
	_ "embed"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/memvouch/memvouch/internal/fault"
)

// Presets names the presets.
var Presets = []string{"personal", "service", "strict", "adapter"}

//go:embed preset.yaml.in
var presetText string

// Default returns the service preset, without parsing anything.
func Default() *Policy {
	return &Policy{
		Preset: "service",
		Checks: Checks{Enforce, Enforce, Enforce, Enforce, Enforce},
		ReservedMetadata: map[string][]string{
			"verified": {}, "verified_by": {}, "approved": {}, "approved_by": {}, "trusted": {},
			"attested": {}, "authorised": {}, "authorized": {},
		},
		UntrustedLimit: 3,
		SessionIdle:    30 * time.Minute,
		Burst:          Burst{Factor: 10, Floor: 20, MinHistory: 30},
		Baseline:       Baseline{WritersMaySeed: true},
	}
}

func preset(name string) (*Policy, error) {
	p := Default()
	p.Preset = name
	switch name {
	case "personal":
		p.ShowPossiblyUntrusted = true
		p.UntrustedLimit = 5
		p.Burst.Floor = 100
	case "strict":
		p.RefuseSecrets = true
		p.SessionIdle = 8 * time.Hour
		p.SharedDomainEveryRead = true
		p.Burst.Factor = 1
		p.Baseline.WithholdSeeded = true
	case "adapter":
		p.Checks = Checks{Observe, Observe, Observe, Observe, Observe}
		p.ReplaceOwnKeys = true
		p.ReservedMetadata = map[string][]string{}
		p.Burst.Floor = 100_000
	}
	return p, oneOf(name, Presets...)
}

// Preset returns a preset as a commented policy file.
func Preset(name string) ([]byte, error) {
	p, err := preset(name)
	if err != nil {
		return nil, fault.New(fault.Invalid, "the preset %w", err)
	}
	reserved := " {}"
	if keys := slices.Sorted(maps.Keys(p.ReservedMetadata)); len(keys) > 0 {
		reserved = "\n  " + strings.Join(keys, ": []\n  ") + ": []"
	}
	return fmt.Appendf(nil, presetText, name,
		p.Checks.Instructions, p.Checks.Hijack, p.Checks.Contradiction, p.Checks.Authority, p.Checks.Secrets,
		p.RefuseSecrets, p.ReplaceOwnKeys, reserved, p.ShowPossiblyUntrusted, p.UntrustedLimit, p.SessionIdle.Minutes(),
		p.SharedDomainEveryRead, p.Burst.Factor, p.Burst.Floor, p.Burst.MinHistory,
		p.Baseline.WithholdSeeded, p.Baseline.WritersMaySeed), nil
}
