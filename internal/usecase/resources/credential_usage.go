package resources

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/sluice-mcp/sluice/internal/analysis/reach"
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/base/suggest"
	"github.com/sluice-mcp/sluice/internal/control/access"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
	"github.com/sluice-mcp/sluice/internal/outside/n8n"
)

// credentialUse is a workflow that names a credential, in its draft or its published version.
type credentialUse struct {
	ID   string `json:"id,omitzero"`
	Name string `json:"name"`
	// Live is set if the published version uses it.
	Live  bool     `json:"live"`
	Nodes []string `json:"nodes,omitzero"`
}

type (
	usedIn []credentialUse
	// credentialUses is keyed by the credential's id.
	credentialUses map[string]usedIn
)

func (u credentialUses) of(id string) usedIn {
	return slices.SortedFunc(slices.Values(u[id]), func(a, b credentialUse) int {
		return cmp.Or(cmp.Compare(a.ID, b.ID), cmp.Compare(fmt.Sprint(a.Live), fmt.Sprint(b.Live)))
	})
}

func (u usedIn) facts() []string {
	facts := []string{fmt.Sprintf("It is used by %s that the API key can see. n8n's standalone agents are not searched.", suggest.Count(len(u), "workflow"))}
	for _, use := range u {
		where := "only in its draft"
		if use.Live {
			where = "IN PRODUCTION"
		}
		facts = append(facts, fmt.Sprintf("%q uses it %s: %s.", use.Name, where, cmp.Or(suggest.List(use.Nodes), "the policy hides the rest")))
	}
	return facts
}

// usesOfCredentials reads every workflow. One that the caller may not read counts, but is not named.
func usesOfCredentials(ctx context.Context, call access.Call) (credentialUses, error) {
	uses := credentialUses{}
	for wf, err := range call.Reader().Survey(ctx, n8n.WorkflowFilter{ExcludePinnedData: true}) {
		if err != nil {
			return nil, err
		}
		drafted, live := nodesByCredential(wf.Workflow), nodesByCredential(wf.PublishedView())
		for id, nodes := range live {
			drafted[id] = append(drafted[id], nodes...)
		}
		for id, nodes := range drafted {
			use := credentialUse{Name: wf.ShownName(), Live: live[id] != nil}
			if !wf.Hidden {
				use.ID = wf.ID()
				use.Nodes = slices.Compact(slices.Sorted(slices.Values(nodes)))
			}
			uses[id] = append(uses[id], use)
		}
	}
	return uses, nil
}

func nodesByCredential(wf *workflow.Workflow) map[string][]string {
	nodes := map[string][]string{}
	if wf == nil {
		return nodes
	}
	for _, n := range wf.Nodes() {
		for _, reference := range n.Credentials().Members() {
			if id := reference.Get("id").Text(); id != "" {
				nodes[id] = append(nodes[id], n.Name())
			}
		}
	}
	return nodes
}

// describeCredentials makes the answer's items.
func (s *Service) describeCredentials(ctx context.Context, call access.Call, all []n8n.CredentialRecord, withUsage bool) (items []*jsontree.Value, err error) {
	var uses credentialUses
	if withUsage && len(all) > 0 {
		uses, err = usesOfCredentials(ctx, call)
		if err != nil {
			return nil, err
		}
	}
	for _, c := range all {
		described := struct {
			n8n.CredentialRecord
			UsedIn usedIn `json:"usedIn,omitzero"`
		}{CredentialRecord: c}
		if withUsage {
			described.UsedIn = append(usedIn{}, uses.of(c.ID)...)
		}
		item, err := jsontree.From(described)
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	return items, nil
}

func (s *Service) getCredential(ctx context.Context, call access.Call, id string, withUsage bool) (*jsontree.Value, error) {
	stored, err := call.Reader().Credential(ctx, id)
	if err != nil {
		return nil, err
	}
	items, err := s.describeCredentials(ctx, call, []n8n.CredentialRecord{stored}, withUsage)
	if err != nil {
		return nil, err
	}
	return items[0], nil
}

func (s *Service) listCredentials(ctx context.Context, call access.Call, r ListRequest, credentialType string, withUsage bool) (*Listing, error) {
	all, err := call.Reader().Credentials(ctx)
	if err != nil {
		return nil, err
	}
	var wanted []n8n.CredentialRecord
	for _, c := range all {
		if credentialType == "" || c.Type == credentialType {
			wanted = append(wanted, n8n.CredentialRecord{Credential: c})
		}
	}
	items, err := s.describeCredentials(ctx, call, wanted, withUsage)
	if err != nil {
		return nil, err
	}
	return r.cut(items)
}

func credentialsKind(withUsage bool) lister {
	return func(s *Service, ctx context.Context, call access.Call, r ListRequest) (*Listing, error) {
		if r.ID == "" {
			return s.listCredentials(ctx, call, r, "", withUsage)
		}
		item, err := s.getCredential(ctx, call, r.ID, withUsage)
		return &Listing{Items: []*jsontree.Value{item}}, err
	}
}

func (s *Service) credentialSchemaKind(ctx context.Context, call access.Call, r ListRequest) (*Listing, error) {
	if err := need(r.Kind, "id, the credential's type", r.ID); err != nil {
		return nil, err
	}
	schema, err := s.credentialSchema(ctx, call, r.ID)
	return &Listing{Items: []*jsontree.Value{schema}}, err
}

// waitingFor says where the workflows that already name a credential would send it, as n8n links them by the name.
// Nobody was asked about those hosts while n8n had no such credential. The id is that of one which is to get the name, or "".
func waitingFor(ctx context.Context, call access.Call, named n8n.Credential) (facts []string, err error) {
	waits := func(c reach.Credential) bool {
		return c.Type == named.Type && c.Name == named.Name && (named.ID == "" || c.ID != named.ID)
	}
	mayWait := func(n workflow.Node) bool { return n.Credentials().Has(named.Type) }
	for wf, err := range call.Reader().Survey(ctx, n8n.WorkflowFilter{ExcludePinnedData: true}) {
		if problem.Is(err, problem.Forbidden) {
			return []string{"The API key may not list workflows, so Sluice cannot tell whether any already names such a credential."}, nil
		}
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(wf.Nodes(), mayWait) {
			continue
		}
		moves, err := reach.Moves(call.Catalog, call.Redactor.Workflow(wf.Workflow), reach.Instance{})
		if err != nil {
			return nil, err
		}
		for _, move := range moves {
			if !waits(move.Credential) {
				continue
			}
			where := move.String()
			if wf.Hidden {
				where = "the policy hides where it would send it"
			}
			facts = append(facts, fmt.Sprintf("The workflow %q already names such a credential, and n8n may link it to this one: %s.", wf.ShownName(), where))
		}
	}
	return facts, nil
}
