package gitsync

import (
	"context"
	"slices"
)

// job is the push of one file. It is opened once for the plan, and again when its turn comes to be saved.
type job struct {
	*file
	item *Item
	// stored is the instance's workflow as the plan saw it, and nil for a new one.
	stored packed
	// These two are set while the job is open. A new workflow has no theirs, and a removed file no merging.
	theirs *remote
	*merging
	// needs are the jobs of the workflows that this one calls, but for those that lead back to it.
	needs []*job
	// visited is set once its planning has begun, and planned once that has ended.
	visited, planned bool
	progress
}

// openJob merges the file with the workflow as the plan saw it. The same sides give the same result each time.
func (p *pusher) openJob(j *job) (err error) {
	if err := p.openFile(j.file); err != nil {
		return err
	}
	if j.stored == nil {
		j.merging, err = p.mergeNew(j.file)
		return err
	}
	if j.theirs == nil {
		j.theirs = p.view(j.stored.unpack())
	}
	if j.source != nil {
		j.merging, err = p.merge(j.file, j.theirs)
	}
	return err
}

func (j *job) close() {
	j.file.close()
	j.theirs = nil
	j.merging = nil
}

type pusher struct {
	*session
	// jobs come after those that they need. byName has them by the name in their file.
	jobs   []*job
	byName map[string][]*job
	// files are all of the folder's, with those that were removed.
	files []*file
	// batchName is that of the request in which the push collects what needs a person.
	batchName string
	// circular is set if a workflow has to be saved before a new one that it refers to.
	circular bool
}

// Plan says what Push would do, and changes nothing.
func (s Service) Plan(ctx context.Context, r Request) ([]*Item, error) {
	p, err := s.plan(ctx, r)
	if err != nil {
		return nil, err
	}
	return p.items(), nil
}

// Push saves the folder's changes as drafts. If the plan has a conflict or an error, it is returned and not applied.
func (s Service) Push(ctx context.Context, r Request) (items []*Item, applied bool, err error) {
	p, err := s.plan(ctx, r)
	if err != nil {
		return nil, false, err
	}
	items = p.items()
	if slices.ContainsFunc(items, (*Item).Stuck) {
		return items, false, nil
	}
	if err := p.dropBases(p.files); err != nil {
		return nil, false, err
	}
	if p.circular {
		return items, true, p.applyTwice(ctx)
	}
	p.applyAll(ctx)
	return items, true, nil
}

// applyTwice first saves the drafts, so that each has an id. A second push fills those in, and publishes.
func (p *pusher) applyTwice(ctx context.Context) error {
	p.publishNothing()
	p.applyAll(ctx)
	if slices.ContainsFunc(p.jobs, func(j *job) bool { return j.item.Stuck() || j.item.State == Pending }) {
		return nil
	}
	again := p.Request
	again.OnSkipped = nil
	second, err := p.plan(ctx, again)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(second.items(), (*Item).Stuck) {
		second.publishNothing()
	} else {
		second.applyAll(ctx)
	}
	outcomes := map[string]*Item{}
	for _, item := range second.items() {
		outcomes[item.ID] = item
	}
	for _, first := range p.items() {
		last := outcomes[first.ID]
		if first.ID == "" || last == nil {
			continue
		}
		if first.State != Unchanged && (last.State == Unchanged || last.State == Update) {
			last.State, last.Changes, last.Reach, last.BeforePublishing = first.State, first.Changes, first.Reach, first.BeforePublishing
		}
		if first.saved {
			last.saved = true
			last.savePublishes = first.savePublishes
		}
		*first = *last
	}
	return nil
}

func (p *pusher) publishNothing() {
	for _, j := range p.jobs {
		j.item.Publish = false
	}
}

func (p *pusher) items() []*Item {
	items := make([]*Item, len(p.jobs))
	for i, j := range p.jobs {
		items[i] = j.item
	}
	return items
}
