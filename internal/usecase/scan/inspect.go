package scan

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/analysis/check"
	"github.com/sluice-mcp/sluice/internal/analysis/reach"
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/model/nodefacts"
	"github.com/sluice-mcp/sluice/internal/model/redact"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
	"github.com/sluice-mcp/sluice/internal/outside/n8n"
)

// add records a finding. What is not published ranks a step lower, except a secret, which leaks from anywhere.
func (r *run) add(code string, at Place, f Finding) {
	rule := rules[code]
	if !r.wants(rule.check) {
		return
	}
	f.Rule = code
	f.Check = rule.check
	f.Severity = rule.severity
	f.Fix = rule.fix
	f.Place = at
	if at.Version != published && code != secretRule {
		f.Severity = Severities[min(f.Severity.rank()+1, len(Severities)-1)]
	}
	// A parsed string shares its memory with the whole page.
	f.Node = strings.Clone(f.Node)
	f.Path = strings.Clone(f.Path)
	f.Message = strings.Clone(f.Message)
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.report.Findings = append(r.report.Findings, f)
}

// redacted hides a version's secrets. The call's redactor takes one workflow at a time, so it is shown only those that have any.
func (r *run) redacted(wf *workflow.Workflow) (hidden *workflow.Workflow, hasSecrets bool) {
	if redact.NewRedactor(nil).Workflow(wf) == wf {
		return wf, false
	}
	return r.call.Redactor.Workflow(wf), true
}

func (r *run) inspect(wf *workflow.Workflow) error {
	told := map[[2]string]bool{}
	for i, v := range versionsOf(wf) {
		secret := func(node, path, message string) {
			if key := [2]string{node, path}; !told[key] {
				told[key] = true
				r.add(secretRule, v.place, Finding{Node: node, Path: path, Message: message})
			}
		}
		hidden, hasSecrets := r.redacted(v.Workflow)
		only := r.only
		// Nothing but a secret matters in what cannot run, or in the draft of what does.
		if i > 0 || wf.Archived() {
			only = []string{secretRule}
		} else if err := r.inspectReach(version{hidden, v.place}); err != nil {
			return err
		}
		if err := r.validateWith(only, version{hidden, v.place}, secret); err != nil {
			return err
		}
		if hasSecrets {
			placeholdersIn(hidden, secret)
		}
	}
	return nil
}

func (r *run) validateWith(only []string, v version, secret func(node, path, message string)) error {
	if len(only) == 0 {
		return nil
	}
	report, err := check.Workflow(r.call.Catalog, v.Workflow, check.Options{Profile: check.Strict, Instance: &r.instance, Only: only, NoUpgrades: true})
	if err != nil {
		return err
	}
	for _, f := range report.Findings {
		if f.Code == secretRule {
			secret(f.Node, f.Path, f.Message)
		} else {
			r.add(f.Code, v.place, Finding{Node: f.Node, Path: f.Path, Message: f.Message})
		}
	}
	return nil
}

// placeholdersIn finds the secrets that the validator passes over: in notes, in disabled or unknown nodes, and in unused parameters.
func placeholdersIn(hidden *workflow.Workflow, secret func(node, path, message string)) {
	for _, n := range hidden.Nodes() {
		n.JSON().Walk(nil, func(at jsontree.Path, v *jsontree.Value) bool {
			if v.Is(jsontree.String) && redact.HasPlaceholder(v) {
				secret(n.Name(), at.String(), "It holds what looks like a secret.")
			}
			return true
		})
	}
}

// plainNodes are common, slow to configure, and have no code, commands or files.
var plainNodes = []string{"httpRequest", "set", "if", "switch", "filter", "merge", "webhook"}

func (r *run) inspectReach(v version) error {
	if v.SavesSuccesses() == workflow.SavesAll {
		r.add("saves-all-data", v.place, Finding{Path: "settings.saveDataSuccessExecution", Message: "The data of every successful run is kept."})
	}
	if r.wants(brokenReferences) {
		r.noteReferences(v)
	}
	if !r.wants(riskyNodes) {
		return nil
	}
	nodes := jsontree.NewArray()
	for _, n := range v.Nodes() {
		if !slices.Contains(plainNodes, strings.TrimPrefix(n.Type(), workflow.BasePrefix)) {
			nodes.Append(n.JSON())
		}
	}
	rest, err := workflow.From(jsontree.NewObject().Set("nodes", nodes))
	if err != nil {
		return err
	}
	touched, err := reach.Of(r.call.Catalog, rest)
	if err != nil {
		return err
	}
	say := func(code, message string, nodes []string) {
		for _, node := range nodes {
			r.add(code, v.place, Finding{Node: node, Message: message})
		}
	}
	say("shell-command", "The node can run shell commands.", touched.Commands)
	say("host-files", "The node touches the files of n8n's host.", touched.Files)
	say("code-calls-out", "The node's code may call out.", touched.CallsOut())
	return nil
}

// reference is a workflow's use of another, which can be judged only once all are listed.
type reference struct {
	from Place
	to   string
}

func (r *run) noteReferences(v version) {
	ids := nodefacts.References(v.Workflow)
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, id := range ids {
		r.references = append(r.references, reference{v.place, strings.Clone(id)})
	}
}

func (r *run) resolve(ctx context.Context) {
	gone := map[string]bool{}
	for _, ref := range r.references {
		target, listed := r.listed[ref.to]
		if _, asked := gone[ref.to]; !listed && !asked {
			// A deletion during the scan shifts the pages, so absence from them proves nothing.
			exists, err := r.call.Reader().Exists(ctx, ref.to)
			gone[ref.to] = !exists && err == nil
			if err != nil {
				r.missed("A reference in the workflow "+ref.from.WorkflowID, err)
			}
		}
		switch {
		case gone[ref.to]:
			r.add("missing-workflow", ref.from, Finding{Message: fmt.Sprintf("It refers to the workflow %q, which does not exist.", ref.to)})
		case target != nil && target.Version != published && ref.from.Version == published:
			r.add("unpublished-workflow", ref.from, Finding{Message: fmt.Sprintf("It refers to the workflow %q, which is not published.", ref.to)})
		}
	}
}

// adopt turns a section of n8n's audit into findings. n8n reads drafts, and gives no severities.
func (r *run) adopt(section n8n.AuditSection) {
	base := Finding{
		Rule:  "n8n-" + strings.Join(strings.Fields(strings.ToLower(strings.ReplaceAll(section.Title, `"`, ""))), "-"),
		Check: section.Category, Severity: Low, Message: section.Title + ".", Fix: section.Recommendation,
	}
	if len(section.Places) == 0 {
		base.Message = section.Description
		if !section.Settings.Absent() {
			base.Message += " " + r.call.Redactor.Tree(section.Settings).String()
		} else {
			base.Severity = Medium
		}
		r.report.Findings = append(r.report.Findings, base)
	}
	for _, at := range section.Places {
		f := base
		switch place := r.listed[at.WorkflowID]; {
		case place != nil:
			f.Place = *place
			f.Node = at.NodeName
			if place.Version == published && slices.Contains([]string{"database", "instance"}, f.Check) {
				f.Severity = Medium
			}
			f.Version = draft
		case at.WorkflowID != "":
			continue // hidden by a read rule, or a temporary copy
		case at.ID != "":
			f.Message = fmt.Sprintf("%s: %q (%s).", section.Title, at.Name, at.ID)
		default:
			f.Message = fmt.Sprintf("%s: %s.", section.Title, at.NodeType)
		}
		r.report.Findings = append(r.report.Findings, f)
	}
}
