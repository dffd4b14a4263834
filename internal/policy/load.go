package policy

import (
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"

	"github.com/sluice-mcp/sluice/internal/problem"
	"github.com/sluice-mcp/sluice/internal/textfile"
)

// Load reads the "policy" section of a config.yaml, which messages call path. Without one it returns the Default.
// The error lists every fault, one a line.
func Load(path string, text []byte) (*Policy, error) {
	file, err := parser.ParseBytes(textfile.LF(text), 0)
	if err != nil {
		return nil, problem.New(problem.NotConfigured, "%s: %s", path, yaml.FormatError(err, false, false))
	}
	l := &loader{reader: reader{path: path, anchors: map[string]ast.Node{}}, policy: Default()}
	documents := slices.DeleteFunc(file.Docs, func(doc *ast.DocumentNode) bool {
		return doc.Body == nil || doc.Body.Type() == ast.DirectiveType
	})
	for i, doc := range documents {
		if i > 0 {
			l.fault(doc.Body, "a second YAML document starts here and would be ignored; remove the --- before it")
			break
		}
		l.collectAnchors(doc.Body)
		for _, entry := range l.entries(doc.Body, "the file") {
			if keyOf(entry) == "policy" {
				l.fields(entry.Value, "policy", fields{"rules": l.rules, "limits": l.limits})
			}
		}
	}
	if len(l.faults) > 0 {
		return nil, problem.New(problem.NotConfigured, "%s", strings.Join(l.faults, "\n"))
	}
	return l.policy, nil
}

type loader struct {
	reader
	policy *Policy
}

func (l *loader) limits(n ast.Node) {
	count := func(into *int) func(ast.Node) {
		return func(n ast.Node) {
			text, ok := l.text(n)
			if value, err := strconv.ParseInt(text, 10, 32); err == nil && value > 0 {
				*into = int(value)
			} else if ok {
				l.fault(n, "the limit is %q; it must be a whole number, at least 1", text)
			}
		}
	}
	span := func(into *time.Duration) func(ast.Node) {
		return func(n ast.Node) {
			text, ok := l.text(n)
			if value, err := time.ParseDuration(text); err == nil && value > 0 {
				*into = value
			} else if ok {
				l.fault(n, "the time is %q; write it with a unit, such as 90s, 15m or 2h", text)
			}
		}
	}
	limits := &l.policy.Limits
	l.fields(n, "limits", fields{
		"changesPerMinute": count(&limits.ChangesPerMinute), "livePerMinute": count(&limits.LivePerMinute),
		"concurrent": count(&limits.Concurrent), "pending": count(&limits.Pending),
		"approvalTTL": span(&limits.ApprovalTTL), "executionTTL": span(&limits.ExecutionTTL),
	})
}

func (l *loader) rules(n ast.Node) {
	list, ok := l.resolve(n).(*ast.SequenceNode)
	if !ok {
		if !l.null(n) {
			l.fault(n, `rules must be a list; begin each rule with "- name:"`)
		}
		return
	}
	taken := map[string]int{}
	for _, item := range list.Values {
		r := l.rule(item)
		if line, again := taken[r.name]; again && r.name != "" {
			l.fault(item, "the rule on line %d is also called %q", line, r.name)
		}
		taken[r.name] = r.line
		l.policy.rules = append(l.policy.rules, r)
	}
}

func (l *loader) rule(n ast.Node) *rule {
	r := &rule{line: lineOf(n)}
	verdict := func(v Verdict) func(ast.Node) {
		return func(n ast.Node) {
			if r.verdict != "" {
				l.fault(n, "the rule has both %s and %s; make it two rules", r.verdict, v)
			}
			if r.verdict = v; l.null(n) {
				l.fault(n, "%s has no selectors; indent them below it, or write %s: {} to match every change", v, v)
			}
			l.selectors(n, r)
		}
	}
	l.fields(n, "a rule", fields{
		"name":   func(n ast.Node) { r.name, _ = l.text(n) },
		"reason": func(n ast.Node) { r.reason, _ = l.text(n) },
		"allow":  verdict(Allow), "ask": verdict(Ask), "deny": verdict(Deny),
		"quorum": func(n ast.Node) {
			text, ok := l.text(n)
			if value, err := strconv.ParseInt(text, 10, 32); err == nil && value > 0 {
				r.quorum = int(value)
			} else if ok {
				l.fault(n, "the quorum is %q; it must be a whole number, at least 1", text)
			}
		},
		"when": func(n ast.Node) {
			if source, ok := l.text(n); ok {
				var err error
				if r.when, err = compile(source); err != nil {
					l.fault(n, "the condition is wrong: %v", err)
				}
			}
		},
	})
	for _, check := range []struct {
		failed bool
		cause  string
	}{
		{r.name == "", "the rule needs a name"},
		{r.verdict == "", "the rule needs one of allow, ask and deny"},
		{r.quorum > 0 && r.verdict != Ask, "only a rule that asks has a quorum"},
		{r.verdict == Ask && r.coversReads(), "a read cannot wait for approval; allow or deny it"},
		{r.coversReads() && (!r.has.unset() || !r.adds.unset()), "a read is judged by tool, id, name and tag, not by nodes or reach"},
		{r.verdict == Allow && !r.adds.unset(), "allow cannot go by what a change adds, as that would allow all that was there before"},
		{r.verdict == Allow && r.has.hostsOutside != nil, "allow takes host, not hostOutside"},
	} {
		if check.failed {
			l.fault(n, "%s", check.cause)
		}
	}
	return r
}

func (l *loader) selectors(n ast.Node, r *rule) {
	known := l.reachFields(&r.has)
	known["effect"], known["action"] = l.choices(&r.effects, "effect", effectNames), l.choices(&r.actions, "action", Actions)
	known["tool"], known["id"], known["name"], known["tag"] = l.list(&r.tools), l.list(&r.ids), l.list(&r.names), l.list(&r.tags)
	known[testsVariable] = l.choices(&r.tests, "state of tests", TestStates)
	known["adds"] = func(n ast.Node) {
		if l.fields(n, "adds", l.reachFields(&r.adds)); r.adds.unset() {
			l.fault(n, "adds has no selectors")
		}
	}
	l.fields(n, string(r.verdict), known)
}

func (l *loader) reachFields(s *reachSelector) fields {
	return fields{
		"nodeType": l.list(&s.nodeTypes), "credential": l.list(&s.credentials), "reach": l.choices(&s.kinds, "reach", kindNames),
		"host": l.hosts(&s.hosts), "hostOutside": l.hosts(&s.hostsOutside),
	}
}

func (l *loader) hosts(into *[]string) func(ast.Node) {
	return l.checkedList(into, func(pattern string) (string, error) {
		name, port := splitPort(strings.ToLower(pattern))
		name = strings.TrimSuffix(name, ".")
		plain := strings.TrimPrefix(name, "*.")
		ok := name == "*" || plain != "" && plain[0] != '.' && strings.Trim(plain, "abcdefghijklmnopqrstuvwxyz0123456789.-_") == ""
		if ip, err := netip.ParseAddr(strings.Trim(name, "[]")); err == nil && ip.Is6() && name[0] == '[' {
			name, ok = "["+ip.String()+"]", true
		}
		if number, err := strconv.ParseUint(port, 10, 16); err == nil {
			name += ":" + strconv.FormatUint(number, 10)
		} else if port == "*" {
			name += ":*"
		} else if port != "" {
			ok = false
		}
		if !ok {
			return "", fmt.Errorf("%q is no host; write it like api.example.com, \"*.example.com\" or example.com:8443, without a scheme or path", pattern)
		}
		return name, nil
	})
}
