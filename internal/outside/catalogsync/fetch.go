package catalogsync

import (
	"context"
	"time"
)

// fetch is the first download, which every caller waits for. Provider.mu guards it.
type fetch struct {
	progress Progress
	// changed is closed and replaced at each report.
	changed chan struct{}
	done    chan struct{}
	err     error
}

// startFetch returns the running fetch, which it starts if there is none.
func (p *Provider) startFetch() *fetch {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.fetch != nil {
		return p.fetch
	}
	f := &fetch{changed: make(chan struct{}), done: make(chan struct{})}
	if p.life.Err() != nil {
		f.err = unavailable(errClosed)
		close(f.done)
		return f
	}
	p.fetch = f
	p.work.Go(func() {
		err := p.sync(p.life, firstSync, func(progress Progress) {
			p.mu.Lock()
			defer p.mu.Unlock()
			close(f.changed)
			f.progress = progress
			f.changed = make(chan struct{})
		})
		p.mu.Lock()
		defer p.mu.Unlock()
		p.fetch = nil
		f.err = err
		p.nextCheck = time.Now().Add(checkEvery)
		close(f.done)
	})
	return f
}

func firstSync(ctx context.Context, j *job) error {
	// The process that held the lock may have done the work.
	if current, err := j.open(); err == nil && (j.release == "" || current.fits(j.release)) {
		return nil
	}
	return j.syncNPM(ctx)
}

func (p *Provider) await(ctx context.Context, f *fetch, report func(Progress)) error {
	var reported Progress
	for {
		p.mu.Lock()
		progress := f.progress
		changed := f.changed
		p.mu.Unlock()
		if report != nil && progress != reported {
			report(progress)
			reported = progress
		}
		select {
		case <-changed:
		case <-f.done:
			return f.err
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
