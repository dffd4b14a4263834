package nodefacts

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/lazy"
	"github.com/sluice-mcp/sluice/internal/model/catalog"
)

// Files says which files, n8n's binary fields, the items that leave a node may have.
type Files struct {
	// Known is unset where they may have any.
	Known bool
	// Guessed is set where the answer comes from what nodes of the kind do, and not from this one's source.
	Guessed bool
	// Keeps is set if the files of the input are passed on, less the one that is Consumed.
	Keeps    bool
	Consumed string
	// Made names the files that the node adds. A name that ends in 0 stands for a numbered series.
	Made []string
}

// FilesGiven says which files the node's items may have.
func (f Facts) FilesGiven() Files {
	switch {
	case f.entry.carries != nil:
		return f.entry.carries(f)
	case f.Items() != NewItems:
		return Files{Known: true, Keeps: true}
	case f.NamesOwnFields():
		return Files{Known: true}
	case f.CallsService():
		return serviceFiles(f)
	}
	return Files{}
}

func keepsFiles(Facts) Files { return Files{Known: true, Keeps: true} }
func dropsFiles(Facts) Files { return Files{Known: true} }

// manualFiles are none, unless another workflow calls this one.
func manualFiles(Facts) Files { return Files{Known: true, Guessed: true} }

func keepsFilesIf(option string) func(Facts) Files {
	return func(f Facts) Files {
		keeps := f.Value("options", option)
		return Files{Known: !catalog.IsExpression(keeps), Keeps: keeps.True()}
	}
}

// making adds the file that a parameter names.
func (files Files) making(name *jsontree.Value, fallback string) Files {
	files.Made = append(files.Made, cmp.Or(catalog.Literal(name), fallback))
	files.Known = files.Known && !catalog.IsComputed(name)
	return files
}

// plainOperations are those with which a service gives its own answer, and no file unless an option asks for one.
var plainOperations = []string{"create", "getAll", "post", "search", "send", "sendMessage", "upload", "executeQuery", "select"}

func serviceFiles(f Facts) Files {
	operation := f.Value("operation").Str()
	if operation == "download" {
		for p := range f.Config.All() {
			if p.Type == "string" && strings.HasPrefix(p.DisplayName, "Put Output") {
				return Files{Known: true, Guessed: true, Keeps: true}.making(p.Value, "data")
			}
		}
		return Files{}
	}
	if !slices.Contains(plainOperations, operation) {
		return Files{}
	}
	for p := range f.Config.All() {
		if strings.Contains(strings.ToLower(p.Name), "download") || strings.HasPrefix(p.DisplayName, "Put Output") || p.Name == "resource" && p.Value.Str() == "image" {
			return Files{}
		}
	}
	return Files{Known: true, Guessed: true}
}

func setFiles(f Facts) Files {
	for _, field := range f.Value("assignments", "assignments").Items() {
		if field.Get("type").Str() == "binary" {
			return Files{}
		}
	}
	files := Files{Known: true}
	switch version := f.version(); {
	case version < 3:
		files.Keeps = f.Value("keepOnlySet").Text() != "true"
	case version < 3.4:
		files.Keeps = truthyOrComputed(f.Value("options", "includeBinary"))
	default:
		files.Keeps = truthyOrComputed(f.Value("includeOtherFields")) && !f.Value("options", "stripBinary").True()
	}
	return files
}

func truthyOrComputed(v *jsontree.Value) bool { return v.True() || catalog.IsExpression(v) }

func requestFiles(f Facts) Files {
	switch f.ResponseFormat() {
	case "":
		return Files{}
	case "json", "text":
		return Files{Known: true}
	}
	return keepsFiles(f).making(f.Value("options", "response", "response", "outputPropertyName"), "data")
}

func convertFiles(f Facts) Files { return dropsFiles(f).making(f.Value("binaryPropertyName"), "data") }

func extractFiles(f Facts) Files {
	if slices.Contains(tableFormats, f.Value("operation").Str()) {
		return Files{Known: true}
	}
	files := keepsFiles(f)
	if kept := f.Value("options", "keepSource").Str(); kept == "" || kept == "json" {
		files.Consumed = f.Value("binaryPropertyName").Str()
	}
	return files
}

func splitFiles(f Facts) Files {
	if field := f.Value("fieldToSplitOut"); strings.Contains(field.Str(), "$binary") || catalog.IsComputed(field) {
		return Files{}
	}
	return keepsFilesIf("includeBinary")(f)
}

func aggregateFiles(f Facts) Files {
	// Files of one name are numbered when they come together.
	return Files{Known: !truthyOrComputed(f.Value("options", "includeBinaries"))}
}

func dateFiles(f Facts) Files {
	if f.version() < 2 {
		return keepsFiles(f)
	}
	return keepsFilesIf("includeInputFields")(f)
}

func mailFiles(f Facts) Files {
	wanted := f.Value("options", "downloadAttachments")
	if f.version() < 2 && !f.IsTrigger() || catalog.IsExpression(wanted) {
		return Files{}
	}
	files := Files{Known: true, Guessed: true}
	if !wanted.True() {
		return files
	}
	files = files.making(f.Value("options", "dataPropertyAttachmentsPrefixName"), "attachment_")
	files.Made[0] += "0"
	return files
}

var notInFileKey = lazy.Regexp(`\W`)

// formFiles names each upload after its field, with a number if the field takes several.
func formFiles(f Facts) Files {
	files := Files{Known: true, Guessed: true}
	for _, field := range f.Value("formFields", "values").Items() {
		if field.Get("fieldType").Str() != "file" {
			continue
		}
		for _, name := range []*jsontree.Value{field.Get("fieldLabel"), field.Get("fieldName")} {
			if key := notInFileKey().ReplaceAllString(catalog.Literal(name), "_"); key != "" {
				files.Made = append(files.Made, key, key+"_0")
			}
			files.Known = files.Known && !catalog.IsComputed(name)
		}
	}
	return files
}
