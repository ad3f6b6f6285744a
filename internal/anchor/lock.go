package anchor

import (
	"context"
	"errors"
	"os"
	"time"
)

// Lock implements Keeper with a lock that the kernel frees when its holder dies. It excludes goroutines as well as processes.
func (d *Dir) Lock(ctx context.Context, wait time.Duration) (unlock func(), err error) {
	if d.failed.Load() {
		return nil, errors.New("writing stopped until the store is opened again, because the head could not be synced")
	}
	f, err := openFile(d.file("lock"), os.O_CREATE|os.O_RDWR)
	if err != nil {
		return nil, err
	}
	unlock = func() {
		unlockFile(f)
		_ = f.Close() // nothing was written
	}
	if err = lockFile(f, false); errors.Is(err, ErrLocked) && wait > 0 {
		// Waiting in the kernel, unlike polling, gets a turn between the commits of a busy process.
		locked := make(chan error, 1)
		go func() { locked <- lockFile(f, true) }()
		ctx, cancel := context.WithTimeoutCause(ctx, wait, ErrLocked)
		defer cancel()
		select {
		case err = <-locked:
		case <-ctx.Done():
			go func(unlock func()) {
				<-locked //nolint:errcheck // taken or not, it is let go
				unlock()
			}(unlock)
			return nil, context.Cause(ctx)
		}
	}
	if err != nil {
		unlock()
		return nil, err
	}
	return unlock, nil
}
