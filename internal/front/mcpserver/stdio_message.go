package mcpserver

import (
	"bytes"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
)

// decodeMessage reads a request in one pass. The SDK's decoder takes three, which shows on a whole workflow.
func decodeMessage(line []byte) (jsonrpc.Message, error) {
	var wire struct {
		Version string   `json:"jsonrpc"`
		ID      any      `json:"id"`
		Method  string   `json:"method"`
		Params  jsonText `json:"params"`
	}
	// The adapter judges the arguments, and words their faults.
	if err := json.Unmarshal(line, &wire, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)); err != nil {
		return nil, err
	}
	if wire.Method == "" || wire.Version != "2.0" {
		return jsonrpc.DecodeMessage(bytes.Clone(line)) // the message may point into it
	}
	id, err := jsonrpc.MakeID(wire.ID)
	request := &jsonrpc.Request{ID: id, Method: wire.Method}
	if wire.Method == "tools/call" {
		setArgumentsAside(request, string(wire.Params))
	}
	if request.Params == nil && wire.Params != "" {
		request.Params = []byte(wire.Params)
	}
	return request, err
}

// jsonText is a value as it was written. It is a string because the parser of arguments takes one without a copy.
type jsonText string

func (t *jsonText) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	value, err := decoder.ReadValue()
	*t = jsonText(value)
	return err
}

// asideHeader carries a call's arguments past the SDK, which would read through them four more times.
// No HTTP client can send a header of this name.
const asideHeader = "tool arguments"

// setArgumentsAside gives the request its params without their arguments, if they have any.
func setArgumentsAside(request *jsonrpc.Request, params string) {
	var arguments string
	rest := []byte{'{'}
	c := jsontree.NewCursor(params)
	for key := range c.Members() {
		if key == "arguments" {
			arguments = c.Source()
		} else {
			rest = fmt.Appendf(rest, "%s:%s,", jsontree.NewString(key), c.Source())
		}
	}
	if arguments != "" {
		request.Params = append(bytes.TrimSuffix(rest, []byte{','}), '}')
		request.Extra = &mcp.RequestExtra{Header: map[string][]string{asideHeader: {arguments}}}
	}
}

// argumentsOf returns a call's arguments as they were sent.
func argumentsOf(request *mcp.CallToolRequest) string {
	if request.Extra != nil && len(request.Extra.Header[asideHeader]) > 0 {
		return request.Extra.Header[asideHeader][0]
	}
	return string(request.Params.Arguments)
}

// requestID finds the id of a request that cannot be decoded, so that its caller is not left waiting.
func requestID(line []byte) *jsontree.Value {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(line))
	for _, err := decoder.ReadToken(); err == nil && decoder.StackDepth() == 1; err = decoder.SkipValue() {
		if key, err := decoder.ReadToken(); err == nil && key.String() == "id" {
			raw, _ := decoder.ReadValue()
			if id, err := jsontree.Parse(raw); err == nil {
				return id
			}
		}
	}
	if at := bytes.LastIndex(line, []byte(`"id"`)); at >= 0 {
		if last, err := jsontree.Parse(append([]byte("{"), line[at:]...)); err == nil {
			return last.Get("id")
		}
	}
	return jsontree.NewNull()
}
