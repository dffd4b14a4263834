package check

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/sluice-mcp/sluice/internal/analysis/itemshape"
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/suggest"
)

var wrongMember = &Rule{
	Code: "wrong-member", Severity: Error, Area: Expressions,
	Doc: "Texts, numbers, lists, dates and items each have their own methods and properties. " +
		"Code fails on one of another type, and an expression fails or silently comes out empty. " +
		"The type is followed through Edit Fields, Code and variables; where it is only the usual one, this is a warning.",
	node: eachScript(func(p *pass, n *node, s *flowScript) {
		if s.text.hasWrongMember {
			return
		}
		for _, site := range s.analysis.Sites {
			access, ok := s.types.Access(site)
			if !ok || isInherited(access.Key) || access.Of.IsA(itemshape.Item) && p.combinesFiles() {
				continue
			}
			fault, advice := memberFault(s, site, access)
			if fault == "" {
				continue
			}
			s.text.hasWrongMember = true
			if f := p.reportSite(n, s, site, access.Of, "%s", fault); f != nil {
				// The first versions of some nodes put a list where an item's data belongs.
				f.warnIf(site.Guarded && !site.Called || access.Of.IsData() && access.Of.Certainty == itemshape.Open).advise("%s", advice)
			}
		}
	}),
}

// valueMembers holds the methods of a type, and those that it has only in an expression.
type valueMembers struct{ own, extensions members }

var membersByType = sync.OnceValue(func() map[string]valueMembers {
	of := func(own, extensions string) valueMembers {
		return valueMembers{readMembers(own, objectMethods), readMembers(extensions, anyExtensions)}
	}
	return map[string]valueMembers{
		// n8n takes a text in the ISO format for a date.
		jsontree.String.String(): of(textMethods+"length", textExtensions+dateExtensions),
		jsontree.Array.String():  of(listMethods+"length", listExtensions),
		jsontree.Number.String(): of(numberMethods, numberExtensions),
		jsontree.Bool.String():   of("", "toNumber"),
		jsontree.Object.String(): of("", objectExtensions),
		"a JavaScript date":      of(nativeDateMethods, dateExtensions),
		"a Luxon date":           of(dateMembers, dateExtensions),
		"an item":                of("json binary pairedItem error index metadata", objectExtensions),
	}
})

// memberFault says what is wrong with taking a member, if anything.
func memberFault(s *flowScript, site itemshape.Site, access itemshape.Access) (fault, advice string) {
	if access.Key == "json" && (access.Of == nil || access.Of.IsA(itemshape.Item)) || access.Of.Has(access.Key) {
		return "", ""
	}
	field, ofItem := s.analysis.FieldOf(access.From)
	_, numeric := jsontree.Step{Key: access.Key}.Position()
	switch {
	case access.Of.IsA(itemshape.Page) && !access.Of.Has(access.Key) && !site.Called:
		return fmt.Sprintf("$response has no %s.", quote(access.Key)), "It has body, headers and statusCode, and the service's answer is in body."
	case ofItem && len(field.Path) == 0 && access.Of.IsA(itemshape.ResponseBody):
		if !site.Guarded && (numeric || access.Key == "length") || site.Called && !s.analysis.Probes && isListMethod(access.Key) {
			return fmt.Sprintf("%s is one item's data, and no list.", s.spell(access.From)),
				"A request makes an item of each element of a list in the response. All of them are $input.all()."
		}
		return "", ""
	case numeric || access.Of.IsA(itemshape.Promise):
		return "", ""
	case !isKnown(access.Of):
		return unknownTypeFault(s, site, access, ofItem)
	case access.Of.Is(jsontree.Object) && access.Of.IsData() && (!ofItem || !site.Called):
		return "", "" // a script's own object may have anything, and a missing field is a fault of its own
	case site.Called:
		return methodFault(s, site, access)
	}
	known := membersByType()[describe(access.Of)].own.has(access.Key)
	switch {
	case known || ofItem && access.Key != "length" || site.Guarded && (!access.Of.IsA(itemshape.Item) || s.readsName(access.Key)):
		return "", ""
	case access.Of.IsA(itemshape.Item):
		advice = "Its fields are under .json."
	case access.Of.Is(jsontree.Array):
		advice = "Choose an element first, or map over the list."
	}
	return fmt.Sprintf("%s is %s, which has no %s.", s.spell(access.From), describe(access.Of), quote(access.Key)), advice
}

func isListMethod(name string) bool {
	return membersByType()[jsontree.Array.String()].own.has(name) && !membersByType()[jsontree.Object.String()].extensions.has(name)
}

func methodFault(s *flowScript, site itemshape.Site, access itemshape.Access) (fault, advice string) {
	has := membersByType()[describe(access.Of)]
	_, end := s.Span(site.Expression)
	extends := has.extensions.has(access.Key)
	switch {
	case extends && !s.text.isCode, strings.HasPrefix(s.Source[end:], "?."):
		return "", ""
	case access.Key == "length" && has.own.has(access.Key):
		advice = "Remove the ()."
	case has.own.has(access.Key):
		return "", ""
	case extends:
		advice = "It exists only in expressions."
	case access.Of.Is(jsontree.String) && isDateMethod(access.Key):
		advice = "Make a date of it first, with DateTime.fromISO(…) or new Date(…)."
	default:
		advice = suggest.DidYouMean(access.Key, has.own.sorted())
	}
	return fmt.Sprintf("%s is %s, which has no method %s.", s.spell(access.From), describe(access.Of), quote(access.Key)), advice
}

// isDateMethod reports whether dates have the method, and nothing that JSON can hold does.
func isDateMethod(name string) bool {
	types := membersByType()
	text := types[jsontree.String.String()]
	ofDates := types["a Luxon date"].own[name].method || types["a JavaScript date"].own.has(name)
	return ofDates && !text.own.has(name) && !text.extensions.has(name) && !slices.Contains([]string{"get", "set", "toJSON", "equals"}, name)
}

// unknownTypeFault is for what is wrong whatever the type, or with nearly any.
func unknownTypeFault(s *flowScript, site itemshape.Site, access itemshape.Access, ofItem bool) (fault, advice string) {
	switch {
	case !ofItem:
	case site.Called && access.Key == "length":
		return fmt.Sprintf("length is called on %s, but it is no method of a list.", s.spell(access.From)), "Remove the ()."
	case site.Called && isDateMethod(access.Key):
		return fmt.Sprintf("%s is called on %s, but items hold dates as text.", quote(access.Key), s.spell(access.From)),
			"Make a date of it first, with DateTime.fromISO(…) or new Date(…)."
	case !site.Called && site.Expression == s.Expression() && slices.Contains(plainMethods, access.Key):
		return fmt.Sprintf("%s is a method, and is not called.", quote(access.Key)), "Add () after it."
	}
	return "", ""
}

// plainMethods take no argument, and no service names a field like them.
var plainMethods = []string{"toUpperCase", "toLowerCase", "toTitleCase", "trim", "toFixed", "toNumber", "toDateTime", "toJsonString", "parseJson", "isNotEmpty"}
