package resources

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/base/suggest"
	"github.com/sluice-mcp/sluice/internal/control/access"
	"github.com/sluice-mcp/sluice/internal/control/approval"
	"github.com/sluice-mcp/sluice/internal/control/gate"
	"github.com/sluice-mcp/sluice/internal/control/operation"
	"github.com/sluice-mcp/sluice/internal/control/policy"
	"github.com/sluice-mcp/sluice/internal/outside/n8n"
)

// CredentialRequest reads or changes a credential.
type CredentialRequest struct {
	Action       string          `json:"action" enum:"list,get,getSchema,usage,create,update,test,delete"`
	ID           string          `json:"id,omitzero"`
	Name         string          `json:"name,omitzero"`
	Type         string          `json:"type,omitzero" doc:"e.g. slackApi"`
	Data         *jsontree.Value `json:"data,omitzero" type:"object" doc:"a value may be ask:person (they type it), or an allowed env:NAME or keyring:SERVICE/ACCOUNT"`
	IncludeUsage bool            `json:"includeUsage,omitzero" hidden:"true"`
	Limit        int             `json:"limit,omitzero" hidden:"true"`
	Cursor       string          `json:"cursor,omitzero"`
}

// Writes reports whether the request carries values, which only the catalogue can tell from secrets.
func (r CredentialRequest) Writes() bool { return r.Action == "create" || r.Action == "update" }

// Credentials carries out a request.
func (s *Service) Credentials(ctx context.Context, call access.Call, r CredentialRequest) (*operation.Result, error) {
	return gate.Replan(func() (*operation.Result, error) { return s.manageCredentials(ctx, call, r) })
}

func (s *Service) manageCredentials(ctx context.Context, call access.Call, r CredentialRequest) (*operation.Result, error) {
	switch r.Action {
	case "list":
		page, err := s.listCredentials(ctx, call, ListRequest{Query: r.Name, Limit: r.Limit, Cursor: r.Cursor}, r.Type, r.IncludeUsage)
		if err != nil {
			return nil, err
		}
		data := fields("nextCursor", page.NextCursor).Set("credentials", call.Redactor.Tree(jsontree.NewArray(page.Items...)))
		return &operation.Result{Message: suggest.Count(len(page.Items), "credential") + ".", Data: data}, nil
	case "getSchema":
		schema, err := s.credentialSchema(ctx, call, r.Type)
		return &operation.Result{Message: "The fields of data.", Data: schema}, err
	case "create":
		return s.createCredential(ctx, call, r)
	}
	if err := need(r.Action, "id", r.ID); err != nil {
		return nil, err
	}
	if r.Action == "get" || r.Action == "usage" {
		item, err := s.getCredential(ctx, call, r.ID, r.IncludeUsage || r.Action == "usage")
		return &operation.Result{Message: "Values are never shown.", Data: call.Redactor.Tree(item)}, err
	}
	stored, err := call.Reader().Credential(ctx, r.ID)
	unread := problem.Is(err, problem.Forbidden) && r.Action != "test"
	if unread {
		stored, err = credentialByHearsay(ctx, call, r)
	}
	if err != nil {
		return nil, err
	}
	proposal, err := s.planCredential(ctx, call, r, stored, unread)
	if err != nil {
		return nil, err
	}
	return s.Gate.Do(ctx, call, *proposal)
}

// credentialByHearsay is for a key that may change a credential and not read it, as that of any member.
// It takes the name and type from a workflow that uses the credential. They may stay blank.
func credentialByHearsay(ctx context.Context, call access.Call, r CredentialRequest) (n8n.CredentialRecord, error) {
	known := n8n.CredentialRecord{Credential: n8n.Credential{ID: r.ID, Type: r.Type}}
	for wf, err := range call.Reader().AllWorkflows(ctx, n8n.WorkflowFilter{ExcludePinnedData: true}) {
		if err != nil {
			return known, err
		}
		for _, n := range wf.Nodes() {
			for credentialType, reference := range n.Credentials().Members() {
				if reference.Get("id").Text() == r.ID {
					known.Name = reference.Get("name").Str()
					known.Type = credentialType
					return known, nil
				}
			}
		}
	}
	return known, nil
}

func (s *Service) credentialSchema(ctx context.Context, call access.Call, credentialType string) (*jsontree.Value, error) {
	if err := need("this", "type", credentialType); err != nil {
		return nil, err
	}
	schema, err := call.Reader().Get(ctx, n8n.At("/credentials/schema/%s", credentialType))
	if problem.Is(err, problem.NotFound) {
		return nil, problem.New(problem.NotFound, "n8n has no credential type %q", credentialType).WithHint("get_node names the types that a node takes.")
	}
	return schema, err
}

// sortValues checks the request's data against the type's fields, and sorts it into what is secret and what an approver sees.
func (s *Service) sortValues(ctx context.Context, call access.Call, credentialType string, data *jsontree.Value) (*credentialValues, error) {
	if credentialType != "" {
		schema, err := s.credentialSchema(ctx, call, credentialType)
		if err = cmp.Or(err, checkFields(schema, credentialType, data)); err != nil {
			return nil, err
		}
	}
	return s.References.sort(call, credentialType, data)
}

// checkFields keeps a person from being asked about a misspelt field, which n8n would refuse.
func checkFields(schema *jsontree.Value, credentialType string, data *jsontree.Value) error {
	known := schema.Get("properties")
	for _, name := range data.Keys() {
		if !known.Has(name) {
			return problem.New(problem.InvalidArguments, "%s has no field %q", credentialType, name).WithHint("It has %s.", suggest.List(known.Keys()))
		}
	}
	return nil
}

func (s *Service) createCredential(ctx context.Context, call access.Call, r CredentialRequest) (*operation.Result, error) {
	if err := need("create", "name", r.Name, "type", r.Type); err != nil {
		return nil, err
	}
	values, err := s.sortValues(ctx, call, r.Type, r.Data)
	if err != nil {
		return nil, err
	}
	step := operation.Step{Action: policy.CreateCredential, Effect: policy.Live, Why: cmp.Or(values.notable, "n8n keeps no draft of a credential")}
	plan := operation.Plan{
		Target: operation.Target{Type: credentialTarget, Name: r.Name}, Steps: []operation.Step{step},
		Summary: fmt.Sprintf("Create the credential %q, of the type %s.", r.Name, r.Type),
		Creates: &operation.NewCredential{Name: r.Name, Type: r.Type},
	}
	values.addTo(&plan)
	return s.Gate.Do(ctx, call, gate.Proposal{
		Plan:   plan,
		Action: &credentialAction{references: s.References, Do: r.Action, Name: r.Name, Type: r.Type, Data: cmp.Or(r.Data, jsontree.NewObject()), Secret: values.secret},
		Review: func(ctx context.Context) (*approval.Review, error) {
			waiting, err := waitingFor(ctx, call, n8n.Credential{Name: r.Name, Type: r.Type})
			return &approval.Review{Facts: slices.Concat(values.facts, waiting)}, err
		},
	})
}

const credentialTarget = "credential"

// planCredential plans an update, a test or a deletion. unread says that stored is only hearsay.
func (s *Service) planCredential(ctx context.Context, call access.Call, r CredentialRequest, stored n8n.CredentialRecord, unread bool) (*gate.Proposal, error) {
	action := &credentialAction{references: s.References, Do: r.Action, ID: stored.ID, Unread: unread}
	plan := operation.Plan{Target: operation.Target{Type: credentialTarget, ID: stored.ID, Name: stored.Name}}
	subject := fmt.Sprintf("the credential %q (%s, id %s)", stored.Name, stored.Type, stored.ID)
	if unread {
		subject = fmt.Sprintf("the credential with the id %q", stored.ID)
	}
	renamed := n8n.Credential{ID: stored.ID, Name: r.Name, Type: stored.Type}
	var facts []string
	var uses credentialUses
	var err error
	switch r.Action {
	case "test":
		plan.Summary = "Test " + subject + "."
		plan.Steps = []operation.Step{{Action: policy.TestCredential, Effect: policy.Run, Why: "n8n sends the credential to its service"}}
	case "delete":
		plan.Summary = "Delete " + subject + "."
		facts = []string{"It cannot be restored, as n8n never gives out its values."}
		plan.Steps = []operation.Step{{Action: policy.DeleteCredential, Effect: policy.Destroy, Why: "whatever uses it stops working"}}
		uses, err = usesOfCredentials(ctx, call)
		if err != nil {
			return nil, err
		}
	default:
		if r.Name == "" && r.Data.Len() == 0 {
			return nil, problem.New(problem.InvalidArguments, "update needs name or data")
		}
		if r.Type != "" && r.Type != stored.Type {
			return nil, problem.New(problem.InvalidArguments, "the credential is of the type %s, which cannot be changed", stored.Type).WithHint("Create another.")
		}
		values, err := s.sortValues(ctx, call, stored.Type, r.Data)
		if err != nil {
			return nil, err
		}
		action.Name = r.Name
		action.Data = r.Data
		action.Secret = values.secret
		values.addTo(&plan)
		facts = values.facts
		if r.Name != "" {
			facts = append(facts, fmt.Sprintf("Its name becomes %q.", r.Name))
		}
		if values.addressed {
			facts = append(facts, "The secrets that it already holds will be sent to the new address.")
		}
		plan.Summary = "Update " + subject + "."
		plan.Steps = []operation.Step{{Action: policy.UpdateCredential, Effect: policy.Live, Why: "a credential has no draft, and its old values cannot be put back"}}
	}
	if unread {
		facts = append(facts, hearsayFact(stored))
		stored = n8n.CredentialRecord{Credential: n8n.Credential{ID: stored.ID}}
	}
	plan.Fingerprint = credentialFingerprint(stored, uses)
	plan.Version = digest(fields("state", plan.Fingerprint, "change", fmt.Sprintf("%q", facts)))
	review := func(ctx context.Context) (_ *approval.Review, err error) {
		if action.Name != "" {
			waiting, err := waitingFor(ctx, call, renamed)
			if err != nil {
				return nil, err
			}
			facts = append(facts, waiting...)
		}
		if r.Action == "update" {
			uses, err = usesOfCredentials(ctx, call)
		}
		if uses != nil {
			facts = append(facts, uses.of(stored.ID).facts()...)
		}
		return &approval.Review{Facts: facts}, err
	}
	return &gate.Proposal{Plan: plan, Action: action, Review: review}, nil
}

func hearsayFact(known n8n.CredentialRecord) string {
	const unread = "The API key may not read credentials, so Sluice cannot check what this one is, or whether it changes before this is sent."
	if known.Name == "" {
		return unread
	}
	return fmt.Sprintf("%s A workflow calls it %q (%s).", unread, known.Name, known.Type)
}

// credentialFingerprint covers the uses too, unless they are nil.
func credentialFingerprint(c n8n.CredentialRecord, uses credentialUses) string {
	return digest(fields("name", c.Name, "type", c.Type, "updatedAt", c.UpdatedAt, "uses", fmt.Sprint(uses.of(c.ID))))
}
