package gate

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"

	"github.com/sluice-mcp/sluice/internal/analysis/reach"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
	"github.com/sluice-mcp/sluice/internal/outside/n8n"
)

// A node may name a credential that n8n lacks. It sends nothing, so nobody is asked about its host.
// But whenever a workflow is saved, n8n links such a reference to the credential of that name, if there is one by then.
// So a reference counts as a use of a credential only once it is linked, and the save that links it is judged as its first use.

// storedCredentials lists n8n's credentials at most once.
type storedCredentials func() ([]n8n.Credential, error)

func (p *planner) storedCredentials(ctx context.Context) storedCredentials {
	return sync.OnceValues(func() ([]n8n.Credential, error) { return p.gate.options.Reader.Credentials(ctx) })
}

// unlinked reports whether n8n may have no credential of the reference's type with its id.
func (list storedCredentials) unlinked(reference reach.Credential) bool {
	all, err := list()
	if neverListed(err) {
		// Then no credential has ever been known to be missing, so every host was asked about.
		return false
	}
	return !slices.ContainsFunc(all, func(c n8n.Credential) bool { return c.Type == reference.Type && c.ID == reference.ID })
}

// neverListed tells the refusal of an old release, or to a narrow key, from a failure that passes.
func neverListed(err error) bool {
	refusal, answered := errors.AsType[*n8n.StatusError](err)
	return answered && slices.Contains([]int{http.StatusForbidden, http.StatusNotFound, http.StatusMethodNotAllowed}, refusal.Status)
}

// hasNamesake reports whether n8n may have a credential of the reference's type and name.
func (list storedCredentials) hasNamesake(reference reach.Credential) bool {
	all, err := list()
	return err != nil || slices.ContainsFunc(all, func(c n8n.Credential) bool { return c.Type == reference.Type && c.Name == reference.Name })
}

// lacks reports whether a reference leads nowhere, also after a save.
func (list storedCredentials) lacks(reference reach.Credential) bool {
	return list.unlinked(reference) && !list.hasNamesake(reference)
}

// saveLinks reports whether a save would link the reference by its name.
func (list storedCredentials) saveLinks(reference reach.Credential) bool {
	return reference.Type != "" && list.unlinked(reference) && list.hasNamesake(reference)
}

func referencesOf(n workflow.Node) (references []reach.Credential) {
	for kind, reference := range n.Credentials().Members() {
		// The oldest form of a reference is the bare name.
		references = append(references, reach.Credential{Type: kind, ID: reference.Get("id").Text(), Name: cmp.Or(reference.Get("name").Str(), reference.Str())})
	}
	return references
}

// saveLinksAny passes over disabled nodes, as n8n does.
func (list storedCredentials) saveLinksAny(wf *workflow.Workflow) bool {
	return slices.ContainsFunc(wf.Nodes(), func(n workflow.Node) bool {
		return !n.Disabled() && slices.ContainsFunc(referencesOf(n), list.saveLinks)
	})
}

// linkedOnly returns a workflow, which may be nil, without the references that are not linked.
func (list storedCredentials) linkedOnly(wf *workflow.Workflow) *workflow.Workflow {
	hasUnlinked := func(n workflow.Node) bool { return slices.ContainsFunc(referencesOf(n), list.unlinked) }
	if wf == nil || !slices.ContainsFunc(wf.Nodes(), hasUnlinked) {
		return wf
	}
	wf = wf.Clone()
	for _, n := range wf.Nodes() {
		for _, reference := range referencesOf(n) {
			if list.unlinked(reference) {
				n.Credentials().Delete(reference.Type)
			}
		}
	}
	return wf
}
