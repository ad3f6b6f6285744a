package attest

import (
	"context"
	"fmt"
	"maps"
	"net/http"

	"github.com/memvouch/memvouch/internal/policy"
)

// Only policy can name an address, so a source cannot redirect to another.
var client = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// Fetch polls a live source within its timeout and size limit, and returns the facts that policy lets it state.
// The request holds nothing from the read that caused it.
func Fetch(ctx context.Context, source policy.LiveSource) (Facts, error) {
	ctx, cancel := context.WithTimeout(ctx, source.Timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, source.URL, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Cache-Control", "no-cache")
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("it answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	facts, err := Read(request.URL.Path, response.Body, source.MaxBytes)
	maps.DeleteFunc(facts, func(key, _ string) bool { return !source.States(key) })
	return facts, err
}
