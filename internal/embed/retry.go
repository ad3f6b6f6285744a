package embed

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"
)

// transient is a failure that another attempt may not meet.
type transient struct {
	error
	after time.Duration // how long the server asked us to wait
}

func (t transient) Unwrap() error { return t.error }

// transportFailure drops the URL from err, since a URL can hold a secret.
func transportFailure(err error) error {
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		err = wrapper.Err
	}
	return transient{error: err}
}

// statusFailure describes an unwanted response, with detail appended.
func statusFailure(response *http.Response, detail string) error {
	status := response.StatusCode
	err := fmt.Errorf("HTTP %d %s%s", status, http.StatusText(status), detail)
	if status != http.StatusRequestTimeout && status != http.StatusTooManyRequests && status < 500 {
		return err
	}
	failure, header := transient{error: err}, response.Header.Get("Retry-After")
	if seconds, err := strconv.ParseFloat(header, 64); err == nil && seconds > 0 {
		failure.after = time.Duration(min(seconds, 1e9) * float64(time.Second))
	} else if date, err := http.ParseTime(header); err == nil {
		failure.after = time.Until(date)
	}
	return failure
}

type retrier struct {
	attempts int
	maxWait  time.Duration
	sleep    func(context.Context, time.Duration) error
}

// do repeats attempt while it fails transiently. It gives up rather than come back sooner than asked.
func (r retrier) do(ctx context.Context, attempt func() error) error {
	for n, backoff := 1, 250*time.Millisecond; ; n, backoff = n+1, 2*backoff {
		err := attempt()
		if err != nil && ctx.Err() != nil {
			return ctx.Err()
		}
		failure, ok := errors.AsType[transient](err)
		if !ok || n == r.attempts {
			return err
		}
		wait := max(backoff, failure.after)
		if deadline, ok := ctx.Deadline(); wait > r.maxWait || ok && time.Until(deadline) < wait {
			return fmt.Errorf("%w (no retry is due for %s)", err, wait.Round(time.Millisecond))
		}
		if err := r.sleep(ctx, wait); err != nil {
			return err
		}
	}
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
