package n8n

import (
	"iter"
	"net/http"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/lazy"
)

// An outline is a block of YAML, read by its indentation alone. n8n's description of its API has 20,000 generated
// lines and lies on the path of the first edit, so it is not parsed: only a few keys of it are wanted.
type outline string

// entries yields the keys of the outermost mapping, each with the rest of its line and the lines below it.
func (o outline) entries() iter.Seq2[string, outline] {
	return func(yield func(string, outline) bool) {
		key, start, offset, depth := "", 0, 0, -1
		for line := range strings.Lines(string(o)) {
			text := strings.TrimLeft(line, " ")
			indent, lineStart := len(line)-len(text), offset
			offset += len(line)
			if depth >= 0 && indent > depth || strings.HasPrefix(text, "-") || strings.HasPrefix(text, "#") {
				continue
			}
			name, _, isEntry := strings.Cut(text, ":")
			if !isEntry {
				continue
			}
			if depth >= 0 && !yield(key, o[start:lineStart]) {
				return
			}
			key, start, depth = strings.Trim(name, `'"`), lineStart+indent+len(name)+1, indent
		}
		if depth >= 0 {
			yield(key, o[start:])
		}
	}
}

// get follows the keys through nested mappings, and returns "" if one is missing.
func (o outline) get(keys ...string) outline {
	if len(keys) == 0 {
		return o
	}
	for key, value := range o.entries() {
		if key == keys[0] {
			return value.get(keys[1:]...)
		}
	}
	return ""
}

func (o outline) scalar() string { return strings.Trim(string(o), " \r\n'\"") }

// resolve follows a schema's reference within the document.
func (o outline) resolve(schema outline) outline {
	if target, ok := strings.CutPrefix(schema.get("$ref").scalar(), "#/"); ok {
		return o.get(strings.Split(target, "/")...)
	}
	return schema
}

func (o outline) bodyProperties(operation outline) outline {
	return o.resolve(operation.get("requestBody", "content", "application/json", "schema")).get("properties")
}

func writableKeys(properties outline) []string {
	var keys []string
	for key, schema := range properties.entries() {
		if schema.get("readOnly").scalar() != "true" {
			keys = append(keys, key)
		}
	}
	return keys
}

// routeID matches an id in a described route. Releases name them differently.
var routeID = lazy.Regexp(`\{\w+\}`)

// operations returns the description of each route.
func (o outline) operations() map[abilityRoute]outline {
	operations := map[abilityRoute]outline{}
	for route, methods := range o.get("paths").entries() {
		for method, operation := range methods.entries() {
			operations[abilityRoute{strings.ToUpper(method), routeID().ReplaceAllString(route, "*")}] = operation
		}
	}
	return operations
}

// abilitiesOf reads an OpenAPI document. Whatever it does not tell is assumed.
func abilitiesOf(spec outline) Abilities {
	operations := spec.operations()
	create, update := operations[abilityRoute{http.MethodPost, "/workflows"}], operations[abilityRoute{http.MethodPut, "/workflows/*"}]
	abilities := assumedAbilities()
	abilities.DraftSaves = strings.Contains(string(update.get("parameters")), "publishIfActive")
	for _, route := range []string{"/workflows/*/publish", "/workflows/*/activate"} {
		if spec.bodyProperties(operations[abilityRoute{http.MethodPost, route}]).get("versionId") != "" {
			abilities.lacking = nil
		}
	}
	// Every release lists executions. A description without that is not whole, and what it leaves out means nothing.
	if _, whole := operations[abilityRoute{http.MethodGet, "/executions"}]; whole {
		for _, each := range abilityRoutes {
			if _, has := operations[each.routes[0]]; !has {
				abilities.lacking = append(abilities.lacking, each.ability)
			}
		}
	}

	properties := spec.bodyProperties(update)
	createKeys, updateKeys := writableKeys(spec.bodyProperties(create)), writableKeys(properties)
	nodeKeys := writableKeys(spec.resolve(properties.get("nodes", "items")).get("properties"))
	settingsKeys := writableKeys(spec.resolve(properties.get("settings")).get("properties"))
	if slices.Contains(createKeys, "nodes") && slices.Contains(nodeKeys, "parameters") && len(settingsKeys) > 0 {
		abilities.CreateKeys, abilities.UpdateKeys = createKeys, updateKeys
		abilities.NodeKeys, abilities.SettingsKeys = nodeKeys, settingsKeys
		abilities.Described = true
	}
	return abilities
}
