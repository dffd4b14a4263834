package nodedocs

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/model/catalog"
)

// VersionInfo lists a type's versions.
type VersionInfo struct {
	CurrentVersion float64   `json:"currentVersion"`
	Versions       []float64 `json:"versions"`
}

// Metadata says what kind of node a type is.
type Metadata struct {
	IsTrigger bool `json:"isTrigger,omitzero"`
	IsWebhook bool `json:"isWebhook,omitzero"`
	IsPolling bool `json:"isPolling,omitzero"`
	// ToolVariant is the type that offers this node to an AI agent.
	ToolVariant string `json:"toolVariant,omitzero"`
}

// Credential is a credential type that the node can take.
type Credential struct {
	Name     string `json:"name"`
	Required bool   `json:"required,omitzero"`
	ShowWhen string `json:"showWhen,omitzero"`
}

// fullStyles are those of full detail, from the most generous.
var fullStyles = []style{
	{text: 1000, hint: 2000, choices: 1000, depth: 8, explain: true},
	{text: 160, hint: 400, choices: 50, depth: 8},
	{text: 80, choices: 20, depth: 1, brief: true},
	{choices: 10, brief: true},
}

// describe gives the info and docs modes.
func (s *Service) describe(r *NodeResult, v view, request NodeRequest) error {
	d := v.Description
	r.Metadata = Metadata{IsTrigger: d.IsTrigger(), IsWebhook: d.IsTrigger() && d.Webhooks.Len() > 0, IsPolling: d.Polling}
	if current := v.nodeType.DefaultVersion; v.Version != current {
		r.VersionNotice = "New nodes should use typeVersion " + catalog.FormatVersion(current) + "."
	}
	if request.Detail == minimal && request.Mode == modeInfo {
		return nil
	}
	if versions := v.nodeType.Versions(); len(versions) > 1 {
		r.VersionInfo = &VersionInfo{CurrentVersion: v.nodeType.DefaultVersion, Versions: versions}
	}
	if request.Operation == "" {
		r.Operations = v.operations()
	}
	r.Example = v.example()
	if request.IncludeExamples {
		r.Examples = v.otherExamples()
	}
	everything := request.Detail == full && request.Mode == modeInfo
	settled := v.settled()
	if !everything {
		v = settled
		if request.Operation == "" && (len(r.Operations) > 1 || len(r.Operations) == 1 && len(r.Operations[0].Operations) > 1) {
			r.note("These are the default operation's parameters. Give resource and operation for another's.")
		}
	}
	r.Resource = v.chosen.Get(resourceName).Str()
	r.Operation = v.chosen.Get(operationName).Str()
	reach := v.reach()
	r.addConnections(reach)
	extras, err := s.extrasOf(v)
	if err != nil {
		return err
	}
	if err := r.addExtras(settled, extras, request.Detail == full); err != nil {
		return err
	}
	if everything {
		r.addAllProperties(reach, request)
	} else {
		r.addProperties(reach, request)
	}
	if request.Mode == modeDocs {
		*r = NodeResult{Identity: r.Identity, Version: r.Version, Documentation: r.markdown(), Catalog: r.Catalog}
	}
	return nil
}

// otherExamples gives examples for a few more operations of the same resource.
func (v view) otherExamples() []*Example {
	v = v.settled()
	var examples []*Example
	for _, operation := range v.offered(operationName) {
		if operation != v.selected(operationName) && len(examples) < 5 {
			examples = append(examples, v.with(operationName, jsontree.NewString(operation)).example())
		}
	}
	return examples
}

// settable returns the root properties that can appear, but for the resource and operation that are chosen.
func (r reach) settable() []*catalog.Property {
	return slices.DeleteFunc(r.properties(r.Description.Properties), func(p *catalog.Property) bool { return r.chosen.Has(p.Name) })
}

func (r *NodeResult) addAllProperties(reach reach, request NodeRequest) {
	for i, s := range fullStyles {
		if i == 1 {
			r.note("Descriptions, options and nested fields are shortened for size. Give resource and operation, or use mode search_properties.")
		}
		w := writer{reach, map[string]bool{}}
		r.Properties = w.describeAll(reach.settable(), true, s)
		r.Shapes = shapesOf(w.types, request.IncludeTypeInfo)
		if fits(r, MaxAnswer) {
			return
		}
	}
	r.trimProperties(&r.Properties)
}

func (r *NodeResult) trimProperties(list *[]Property) {
	note := r.Note
	trim(r, list, func(gone int) {
		r.Note = note
		r.note(fmt.Sprintf("The last %d parameters are left out for size.", gone))
	})
}

func (r *NodeResult) addConnections(reach reach) {
	for _, use := range reach.Description.Credentials {
		if reach.possible(use.Display, true) {
			when := strings.Join(reach.conditions(use.Display, true), ", ")
			r.Credentials = append(r.Credentials, Credential{Name: use.Name, Required: use.Required, ShowWhen: when})
		}
	}
	var inputsKnown, outputsKnown bool
	r.Inputs, inputsKnown = reach.Inputs()
	r.Outputs, outputsKnown = reach.Outputs()
	if !inputsKnown || !outputsKnown {
		r.note("Its inputs or outputs depend on its parameters.")
	}
}
