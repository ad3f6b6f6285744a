package memory

import (
	"fmt"

	"github.com/memvouch/memvouch/internal/api"
)

// distrust is the provenance gate on read. It returns why a version that verifies is withheld all the same.
func (r *reading) distrust(n node, rec *record) ([]api.Reason, *api.Fallback, error) {
	if !r.high {
		return nil, nil, nil
	}
	if ok, err := r.corroborated(n, rec); ok || err != nil {
		return nil, nil, err
	}
	detail := fmt.Sprintf("a high-stakes read needs a second source; run `memvouch review approve %s`, or have an attester state it", n.ref())
	return []api.Reason{{Code: "uncorroborated", Detail: detail}}, nil, nil
}
