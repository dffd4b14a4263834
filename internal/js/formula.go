package js

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/dop251/goja"
	"github.com/dop251/goja/parser"

	"github.com/sluice-mcp/sluice/internal/jsontree"
)

const (
	formulaTimeout  = time.Second
	formulaMaxStack = 200
	// A formula that sizes a list by a parameter must not be made to build a huge one.
	formulaMaxLength = 1000
)

// errDynamic says that a formula read a parameter whose value is itself an expression.
var errDynamic = errors.New("the result depends on an expression")

// Formula is an expression from a node description, such as the one that computes a node's outputs.
// It runs with no access to files, the network or the process. Users' own code is never run.
type Formula struct{ program *goja.Program }

// CompileFormula prepares an expression over the named variables.
func CompileFormula(source string, variables ...string) (*Formula, error) {
	tree, err := goja.Parse("", "(function("+strings.Join(variables, ",")+"){return JSON.stringify((\n"+source+"\n))})", parser.WithDisableSourceMaps)
	if err != nil {
		return nil, err
	}
	program, err := goja.CompileAST(tree, false)
	if err != nil {
		return nil, err
	}
	return &Formula{program}, nil
}

var runtimes = sync.Pool{New: func() any {
	vm := goja.New()
	vm.SetMaxCallStackSize(formulaMaxStack)
	return vm
}}

// Evaluate gives the variables their values, in order, and returns the result.
// It fails if the formula reads a value that only a run could know.
func (f *Formula) Evaluate(values ...*jsontree.Value) (*jsontree.Value, error) {
	vm, _ := runtimes.Get().(*goja.Runtime)
	timer := time.AfterFunc(formulaTimeout, func() { vm.Interrupt("the formula ran too long") })
	defer func() {
		if timer.Stop() {
			runtimes.Put(vm)
		}
	}()
	compiled, err := vm.RunProgram(f.program)
	if err != nil {
		return nil, err
	}
	function, _ := goja.AssertFunction(compiled)
	b := &bridge{vm: vm}
	arguments := make([]goja.Value, len(values))
	for i, value := range values {
		arguments[i] = b.toJS("", value)
	}
	result, err := function(goja.Undefined(), arguments...)
	if err = errors.Join(b.err, err); err != nil {
		return nil, err
	}
	return jsontree.Parse([]byte(result.String()))
}

// bridge shows a tree to a formula lazily, and notes what the formula reads that cannot be known.
type bridge struct {
	vm  *goja.Runtime
	err error
}

func (b *bridge) toJS(key string, v *jsontree.Value) goja.Value {
	switch v.Kind() {
	case jsontree.Missing:
		return goja.Undefined()
	case jsontree.Null:
		return goja.Null()
	case jsontree.Bool:
		return b.vm.ToValue(v.True())
	case jsontree.Array:
		items := make([]any, v.Len())
		for i, item := range v.Items() {
			items[i] = b.toJS(key, item)
		}
		return b.vm.NewArray(items...)
	case jsontree.Object:
		return b.vm.NewDynamicObject(object{b, v})
	default:
		return b.scalar(key, v)
	}
}

func (b *bridge) scalar(key string, v *jsontree.Value) goja.Value {
	if ToNumber(v) > formulaMaxLength && strings.HasPrefix(key, "number") {
		b.err = fmt.Errorf("%s is above %d", key, formulaMaxLength)
		return goja.Undefined()
	}
	if number, ok := v.Float(); ok {
		return b.vm.ToValue(number)
	}
	if strings.HasPrefix(v.Str(), "=") && !isLabel(key) {
		b.err = errDynamic
	}
	return b.vm.ToValue(v.Str())
}

// isLabel reports whether formulas read the parameter only to name a port.
func isLabel(key string) bool {
	return key == "outputKey" || key == "category" || key == "renameFallbackOutput"
}

type object struct {
	bridge *bridge
	value  *jsontree.Value
}

func (o object) Get(key string) goja.Value {
	if !o.value.Has(key) {
		return nil
	}
	return o.bridge.toJS(key, o.value.Get(key))
}

func (o object) Has(key string) bool         { return o.value.Has(key) }
func (o object) Keys() []string              { return o.value.Keys() }
func (o object) Set(string, goja.Value) bool { return false }
func (o object) Delete(string) bool          { return false }
