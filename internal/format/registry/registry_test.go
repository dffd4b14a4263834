package registry_test

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/format/registry"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func sample() *registry.Registry {
	return must(registry.Parse(must(os.ReadFile("testdata/workflows.yaml")), "f", registry.DefaultMaxArgumentBytes))
}

func TestYAML11LoadsWithDefaultsAndSurvivesJSON(t *testing.T) {
	var reg *registry.Registry
	if err := jsontree.Unmarshal(must(jsontree.Marshal(sample())), &reg); err != nil {
		t.Fatal(err)
	}
	if e := reg.Entry("crm.old"); e.Enabled || e.Owner != "sales-ops" || e.Limits.TimeoutSeconds != 30 || e.Approval != registry.Required || e.Validate(jsontree.NewObject()) != nil {
		t.Errorf("%+v", e)
	}
}

func TestEachFaultHasItsLineAndRule(t *testing.T) {
	text := string(must(os.ReadFile("testdata/workflows.yaml")))
	for _, c := range [][3]string{
		{"/v1", "/v2", "1 R1"}, {"crm.old", "crm.upsert", "29 R2"}, {"Ef56Gh78", "Ab12Cd34", "30 R3"},
		{"format: email", "minLength: x", "22 R4"}, {"format: email", "$ref: other.json", "18 R4"}, {"Properties: no", "Properties: yes", "18 R4"},
		{"enabled: off", "approval: none", "31 R5"}, {"auth: none", "auth: basic", "17 R6"}, {"sha256:0", "sha256:", "14 R7"},
		{"/webhook/crm", "//crm", "17 R8"}, {"$..token", "$[", "27 R9"}, {"enabled: off", "limits: {max_argument_bytes: 300000}", "31 R11"},
		{"enabled: off", "risk: high\n    approval: none\n    limits: {quorum_count: 2}", "32 R5 32 R10 33 R15"},
		{"enabled: off", "enabeld: off", "31 SCHEMA"}, {"enabled: off", "id: again", "31 SCHEMA"}, {"enabled: off", "tags: &a [*a, *a]", "1 SCHEMA"},
	} {
		_, err := registry.Parse([]byte(strings.Replace(text, c[0], c[1], 1)), "f", registry.DefaultMaxArgumentBytes)
		faults, _ := errors.AsType[registry.Faults](err)
		var got []string
		for _, f := range faults {
			got = append(got, fmt.Sprint(f.Line, " ", f.Rule))
		}
		if !strings.HasPrefix(strings.Join(got, " "), c[2]) {
			t.Errorf("%s: want %s, got %v", c[1], c[2], err)
		}
	}
}

func TestArgumentsAreValidatedInDepth(t *testing.T) {
	e := sample().Entries[0]
	for arguments, want := range map[string]string{
		`{"email":"a@example.com","code":"é","amount":9007199254740992}`: "", `[]`: " TYPE;",
		`{"email":"a","code":"xa"}`: "/code PATTERN;/email FORMAT;", `{"amount":9007199254740993}`: "/amount MAXIMUM;",
		`{"amount":0}`: "/amount MINIMUM;", `{"amount":1e999999999}`: "/amount TYPE;",
		`{"address":{"a/b":1}}`: "/address/a~1b ADDITIONAL_PROPERTY;/address/city REQUIRED;",
	} {
		var got strings.Builder
		for _, v := range e.Validate(jsontree.MustParse(arguments)) {
			got.WriteString(v.Path + " " + v.Code + ";")
		}
		if got.String() != want {
			t.Errorf("%s: %s", arguments, &got)
		}
	}
}

func TestRedactionLeavesTheOriginal(t *testing.T) {
	const text = `{"token":{"token":1},"rows":[{"x-key":2,"n":1.0}]}`
	v := jsontree.MustParse(text)
	if got := sample().Entries[0].Redact(v).String(); got != `{"token":"[REDACTED]","rows":[{"x-key":"[REDACTED]","n":1.0}]}` || v.String() != text {
		t.Error(got, v)
	}
}

// The expected values are from Python's json and hashlib.
func TestHashFollowsPythonAndThePublishedGraph(t *testing.T) {
	v := jsontree.MustParse(`{"z":[1.0,1e16,1E-5,0.0001,1e15,-0,-0.0,1.50,12345678901234567890123],"e\u0301":"<&>\u0001\n","\uff5e":1,"\ud83d\ude00":2}`)
	if got := string(registry.Canonical(v)); got != `{"z":[1.0,1e+16,1e-05,0.0001,1000000000000000.0,0,-0.0,1.5,12345678901234567890123],"é":"<&>\u0001\n","～":1,"😀":2}` {
		t.Error(got)
	}
	wf := must(workflow.Parse([]byte(`{"active":true,"activeVersionId":"v","nodes":[],"activeVersion":{"nodes":[{"typeVersion":2.1,"name":"A","position":[1,2]}]}}`)))
	if got := registry.Hash(wf); got != "sha256:89a2a55671318e072657bcc7f3aa4697423372bc88c56220b66a9d14221e35a4" {
		t.Error(got)
	}
}
