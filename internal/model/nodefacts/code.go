package nodefacts

import (
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/lazy"
	"github.com/sluice-mcp/sluice/internal/model/catalog"
)

// Language is the language of a program. It is "" for a parameter that holds none.
type Language string

// The languages.
const (
	JavaScript Language = "javascript"
	Python     Language = "python"
)

// LanguageOf says which language a description gives a parameter.
func LanguageOf(property *catalog.Property) Language {
	switch {
	case property.HoldsPython():
		return Python
	case property.HoldsJavaScript():
		return JavaScript
	}
	return ""
}

// LanguageByName knows the parameters that hold code in whatever node has them.
func LanguageByName(parameter string) Language {
	switch parameter {
	case "jsCode", "functionCode":
		return JavaScript
	case "pythonCode":
		return Python
	}
	return ""
}

// Program is code that a node runs.
type Program struct {
	// Path starts at the node, as in parameters.jsCode.
	Path     jsontree.Path
	Language Language
	Source   *jsontree.Value
	// Guessed is set if only a name such as "script" suggests that the parameter holds code.
	Guessed bool
}

// Programs returns the code that the node runs, without any that is left over from another language or operation.
func (f Facts) Programs() []Program {
	if f.Config == nil {
		return f.writtenPrograms()
	}
	var programs []Program
	for param := range f.Config.All() {
		if language := LanguageOf(param.Property); language != "" {
			programs = append(programs, Program{Path: param.Path(), Language: language, Source: param.Value})
		}
	}
	return programs
}

// writtenPrograms finds code without a description, by the names of the parameters.
func (f Facts) writtenPrograms() []Program {
	chosen := JavaScript
	if strings.HasPrefix(catalog.Literal(f.Value("language")), "python") {
		chosen = Python
	}
	var programs []Program
	f.Parameters().Walk(jsontree.Keys("parameters"), func(path jsontree.Path, value *jsontree.Value) bool {
		if !value.Is(jsontree.String) {
			return true
		}
		name := path[len(path)-1].Key
		program := Program{Language: LanguageByName(name), Source: value}
		listed := slices.Contains(f.entry.code, name)
		switch {
		case program.Language == "" && (listed || name == "code" || name == "script" || name == "scriptCode"):
			program.Language = JavaScript
			program.Guessed = !listed
		case program.Language == "", len(f.entry.code) > 1 && program.Language != chosen:
			return true
		}
		program.Path = slices.Clone(path)
		programs = append(programs, program)
		return true
	})
	return programs
}

// ResolvesBraces reports whether the node evaluates {{ }} in a parameter by itself, with no leading "=".
// It adds what the description does not show to what [catalog.Property.ResolvesBraces] says of a top parameter.
func (f Facts) ResolvesBraces(parameter string) bool {
	if f.Config != nil {
		if described := f.Config.Root.Param(parameter); described != nil && described.ResolvesBraces() {
			return true
		}
	}
	return slices.Contains(f.entry.templates, parameter)
}

// Runtime is a place where n8n runs code. Each has its own variables, and expects its own kind of result.
type Runtime uint8

// The runtimes. See [Runtime.String] for what each is.
const (
	InUnknown Runtime = iota
	InExpression
	InAllItems
	InEachItem
	InCodeTool
	InFunction
	InFunctionItem
	InSort
)

// Runtime says where the node's programs run.
func (f Facts) Runtime() Runtime {
	if f.entry.runtime != InAllItems {
		return f.entry.runtime
	}
	switch f.Value("mode").Str() {
	case "", "runOnceForAllItems":
		return InAllItems
	case "runOnceForEachItem":
		return InEachItem
	}
	return InUnknown
}

// InTaskRunner reports whether n8n's task runner runs the code.
func (r Runtime) InTaskRunner() bool { return r == InAllItems || r == InEachItem || r == InCodeTool }

// String names the runtime as a sentence would.
func (r Runtime) String() string {
	return [...]string{"this code", "an expression", "Code that runs once for all items", "Code that runs once for each item",
		"the Code tool", "a Function node", "a Function Item node", "the code of a sort"}[r]
}

// FindsBraces reports whether the node may look for {{ }} in a parameter by itself, heeding no escapes.
func (f Facts) FindsBraces(parameter string) bool {
	return f.ResolvesBraces(parameter) || parameter == "html" || parameter == "jsonOutput" || parameter == "objectValue"
}

// RunsUnreadCode says why the node may run code that its parameters do not show, or is "".
func (f Facts) RunsUnreadCode() string {
	written := f.Parameters()
	chosenLate := func(names ...string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return catalog.IsExpression(written.Get(name)) })
	}
	switch {
	case f.entry.combines != nil && (written.Get("mode").Str() == "combineBySql" || chosenLate("mode")):
		return "its SQL can read files"
	case len(f.entry.code) > 0 && chosenLate("type", "operation", "language"):
		return "an expression decides whether it runs code"
	case f.Type() == base+"html" && chosenLate("html"), chosenLate(f.entry.templates...):
		return "it would evaluate expressions that arrive in its data"
	}
	return ""
}

// callingOut matches code that makes a request or loads a module.
var callingOut = lazy.Regexp(`\bhelpers\s*\.\s*(httpRequest|request)|\b(require|fetch)\s*\(`)

// CodeCallsOut reports whether the node's code seems to make a request or load a module. It may miss one that is disguised.
func (f Facts) CodeCallsOut() bool {
	return slices.ContainsFunc(f.Programs(), func(p Program) bool { return callingOut().MatchString(p.Source.Str()) })
}
