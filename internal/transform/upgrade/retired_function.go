package upgrade

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dop251/goja/ast"

	"github.com/sluice-mcp/sluice/internal/base/js"
	"github.com/sluice-mcp/sluice/internal/base/lazy"
)

func fromAITransform(o Old) (*Step, error) {
	if o.Value("jsCode").Str() == "" {
		return nil, errors.New("its code has not been generated")
	}
	return o.replacedBy(base+"code", 2).keep("jsCode").step()
}

func fromFunction(o Old) (*Step, error) {
	f, err := readFunction(o)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(f.jsonValues(), f.isList) {
		return nil, errors.New("it gives an item a list as its json, which the Code node refuses")
	}
	var lines []string
	if f.uses("items") && f.uses("$json", "$input") {
		lines = append(lines, "let items = JSON.parse(JSON.stringify($input.all()));")
	}
	if f.uses("items") && f.readsMember("index") || f.uses("getBinaryDataAsync") {
		lines = append(lines, "items.forEach((item, index) => { item.index = index; });")
	}
	lines = append(lines, f.definitions(functionGlobals)...)
	if f.mayReturnOtherKeys() {
		lines = append(lines, fmt.Sprintf(wrappedFunction, f.freshName("run"), f.code))
	} else {
		lines = append(lines, f.code)
	}
	return f.successor(o).text("jsCode", strings.Join(lines, "\n")).step()
}

// wrappedFunction makes plain items of what code returns. The Code node refuses an item with keys of its own
// beside json, and a bare object that has a field called index or error.
const wrappedFunction = `async function %[1]s() {
%[2]s
}
return [await %[1]s()].flat().map((item) => {
  const { binary, ...fields } = item;
  return 'json' in item ? { json: item.json, binary, pairedItem: item.pairedItem } : { json: fields, binary };
});`

// firstOrAll is what the Code node refuses in its mode for each item, where it looks at the text alone.
var firstOrAll = lazy.Regexp(`\$input\.(first|last|all|itemMatching)`)

func fromFunctionItem(o Old) (*Step, error) {
	f, err := readFunction(o)
	if err != nil {
		return nil, err
	}
	if call := firstOrAll().FindString(f.code); call != "" {
		return nil, fmt.Errorf("it calls %s, which the Code node refuses when it runs for each item", call)
	}
	if slices.ContainsFunc(f.returned(), f.isList) {
		return nil, errors.New("it returns a list as an item's json, which the Code node refuses")
	}
	parameter, argument := "", ""
	if f.uses("item") {
		parameter, argument = "item", "$input.item.json"
		if f.uses("$json", "$input") {
			argument = "JSON.parse(JSON.stringify($json))"
		}
	}
	wrapped := fmt.Sprintf(wrappedFunctionItem, f.freshName("convert"), parameter, f.code, f.freshName("fields"), argument)
	lines := append(f.definitions(functionItemGlobals), wrapped)
	return f.successor(o).text("mode", "runOnceForEachItem").text("jsCode", strings.Join(lines, "\n")).step()
}

// wrappedFunctionItem runs code that takes and returns an item's json, and passes the item's files on.
const wrappedFunctionItem = `async function %[1]s(%[2]s) {
%[3]s
}
const %[4]s = await %[1]s(%[5]s);
if (!%[4]s) throw new Error('The code returned no object');
return { json: %[4]s, binary: $input.item.binary };`

// oldGlobal is a function that the Code node lacks, with code that stands in for it.
type oldGlobal struct{ name, definition string }

var functionGlobals = []oldGlobal{
	{"getBinaryDataAsync", `async (item) => {
  for (const [key, file] of Object.entries(item.binary ?? {})) {
    file.data = (await this.helpers.getBinaryDataBuffer(item.index, key)).toString('base64');
  }
  return item.binary;
}`},
	{"setBinaryDataAsync", `async (item, files) => {
  for (const [key, file] of Object.entries(files)) {
    files[key] = await this.helpers.setBinaryDataBuffer(file, Buffer.from(file.data, 'base64'));
  }
  item.binary = files;
}`},
}

var functionItemGlobals = []oldGlobal{
	{"getBinaryData", `() => $input.item.binary`},
	{"setBinaryData", `(files) => { $input.item.binary = files; }`},
	{"getBinaryDataAsync", `async () => {
  for (const [key, file] of Object.entries($input.item.binary ?? {})) {
    file.data = (await this.helpers.getBinaryDataBuffer($itemIndex, key)).toString('base64');
  }
  return $input.item.binary;
}`},
	{"setBinaryDataAsync", `async (files) => {
  for (const [key, file] of Object.entries(files)) {
    files[key] = await this.helpers.setBinaryDataBuffer(file, Buffer.from(file.data, 'base64'));
  }
  $input.item.binary = files;
}`},
}

// notInCode are the globals for which nothing can stand in, and codeHelpers the only helpers that the Code node has.
var (
	notInCode   = []string{"getNodeParameter", "$evaluateExpression", "$parameter", "process", "__dirname", "__filename", "URL", "URLSearchParams"}
	codeHelpers = []string{
		"assertBinaryData", "getBinaryDataBuffer", "prepareBinaryData", "setBinaryDataBuffer", "binaryToString", "httpRequest", "request",
	}
)

// oldFunction is the code of a Function or Function Item node.
type oldFunction struct {
	*js.Script
	// code is the source with the globals under the names that the Code node gives them.
	code string
	// globals has the names of those that it uses.
	globals map[string]bool
}

func readFunction(o Old) (*oldFunction, error) {
	if err := o.decidedByRun("functionCode"); err != nil {
		return nil, err
	}
	script, err := js.ParseCode(o.Value("functionCode").Str())
	if err != nil {
		return nil, fmt.Errorf("its code cannot be read: %w", err)
	}
	f := &oldFunction{Script: script, globals: map[string]bool{}}
	var renamed []int
	for _, use := range script.Uses() {
		name, root, steps := use.Name, use.Root, use.Steps
		if name == "this" && len(steps) > 0 {
			name, root, steps = steps[0].Name, steps[0].Expression, steps[1:]
		}
		f.globals[name] = true
		switch {
		case slices.Contains(notInCode, name):
			return nil, fmt.Errorf("it uses %s, which the Code node lacks", name)
		case name == "helpers" && len(steps) > 0 && !slices.Contains(codeHelpers, steps[0].Name):
			return nil, fmt.Errorf("it uses %s, which the Code node lacks", script.Text(steps[0].Expression))
		case name == "getWorkflowStaticData":
			start, end := script.Span(root)
			renamed = append(renamed, start+strings.LastIndex(script.Source[start:end], name))
		}
	}
	slices.Sort(renamed)
	var code strings.Builder
	done := 0
	for _, at := range renamed {
		code.WriteString(script.Source[done:at] + "$")
		done = at
	}
	f.code = code.String() + script.Source[done:]
	return f, nil
}

func (f *oldFunction) successor(o Old) *successor {
	return o.replacedBy(base+"code", 2).rewordsFailures().
		caveatIf(f.uses("require"), "Its modules must now be installed and allowed where n8n's task runner runs.").
		caveatIf(f.readsMember("defineProperty", "defineProperties", "getPrototypeOf", "setPrototypeOf"),
			"In the Code node, Object's functions for properties and prototypes do nothing.")
}

func (f *oldFunction) uses(globals ...string) bool {
	return slices.ContainsFunc(globals, func(name string) bool { return f.globals[name] })
}

func (f *oldFunction) definitions(globals []oldGlobal) (lines []string) {
	for _, global := range globals {
		if f.uses(global.name) {
			lines = append(lines, fmt.Sprintf("const %s = %s;", global.name, global.definition))
		}
	}
	return lines
}

// freshName is a name that hides none of the globals, among which are the variables that the code never declares.
func (f *oldFunction) freshName(stem string) string {
	name := stem
	for i := 2; f.uses(name); i++ {
		name = stem + strconv.Itoa(i)
	}
	return name
}

func (f *oldFunction) readsMember(names ...string) (found bool) {
	f.Walk(func(n ast.Node) bool {
		dot, isDot := n.(*ast.DotExpression)
		found = found || isDot && slices.Contains(names, dot.Identifier.Name.String())
		return !found
	})
	return found
}
