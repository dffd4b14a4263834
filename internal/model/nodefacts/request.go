package nodefacts

import (
	"cmp"
	"strings"
	"time"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/lazy"
	"github.com/sluice-mcp/sluice/internal/model/catalog"
)

// GivesPlainBody reports whether the node makes one request for each item, and gives just the JSON body of the answer.
func (f Facts) GivesPlainBody() bool {
	if version, _ := f.Version(); f.Rehearsal() != Requests || !f.MakesAnyRequest() || version < 3 {
		return false
	}
	options := f.Parameters().Get("options")
	response := options.Get("response", "response")
	format := response.Get("responseFormat").Str()
	whole := response.Get("fullResponse").True() || catalog.IsExpression(response.Get("fullResponse"))
	return options.Get("pagination").Len() == 0 && !whole && (format == "" || format == "autodetect" || format == "json")
}

// Connection has the settings of a node's requests that do not show in them: through whom they go, whom they trust,
// how long they wait, and whether they follow a redirect.
func (f Facts) Connection() *jsontree.Value {
	settings := jsontree.NewObject()
	for _, name := range []string{"proxy", "allowUnauthorizedCerts", "ignoreSSL", "sendCredentialsOnCrossOriginRedirect", "timeout"} {
		value := cmp.Or(f.Parameters().Get("options", name), f.Parameters().Get(name))
		if text := value.Text(); text != "" && text != "false" {
			settings.Set(name, value)
		}
	}
	if strings.TrimSuffix(f.Type(), "Tool") == base+"httpRequest" {
		version, _ := f.Version()
		f.addRequestDefaults(settings, version)
	}
	return settings
}

// addRequestDefaults makes the versions of HTTP Request, whose defaults differ, say the same in the same words.
func (f Facts) addRequestDefaults(settings *jsontree.Value, version float64) {
	const passesCredentials = "sendCredentialsOnCrossOriginRedirect"
	options := f.Value("options")
	follows := cmp.Or(options.Get("redirect", "redirect", "followRedirects"), jsontree.NewBool(version >= 4))
	if version < 3 {
		method := f.Value("requestMethod").Str()
		isRead := (method == "GET" || method == "HEAD") && options.Get("followRedirect").Text() != "false"
		follows = jsontree.NewBool(isRead || options.Get("followAllRedirects").True())
		settings.Set("timeout", cmp.Or(options.Get("timeout"), jsontree.NewNumber(time.Hour.Milliseconds())))
	}
	if !follows.True() {
		settings.Set("followRedirects", follows)
	}
	if version < 4.4 && !options.Has(passesCredentials) {
		settings.Set(passesCredentials, jsontree.NewBool(true))
	}
	if !f.MaySendCredentials() {
		settings.Delete(passesCredentials)
	}
}

// MaySendCredentials reports whether an HTTP Request signs in, or sends headers with which it could.
func (f Facts) MaySendCredentials() bool {
	sendsHeaders := f.Value("sendHeaders").True() || catalog.IsExpression(f.Value("sendHeaders")) ||
		f.Value("headerParametersUi", "parameter").Len() > 0 || f.Value("headerParametersJson").Str() != ""
	return sendsHeaders || f.Value("authentication").Str() != "none"
}

// IgnoresCredentials reports whether a request is set to no authentication. n8n leaves the credential on such a node.
func (f Facts) IgnoresCredentials() bool {
	return f.Rehearsal() == Requests && f.Value("authentication").Str() == "none" && !f.Value("provideSslCertificates").True()
}

// ReadsFeed reports whether what the node fetches is RSS.
func (f Facts) ReadsFeed() bool { return f.entry.readsFeed }

// Downloads reports whether a request is set to add its answer to the item as a file.
func (f Facts) Downloads() bool {
	format := cmp.Or(f.Value("options", "response", "response", "responseFormat").Str(), f.Value("responseFormat").Str())
	return format == "file" && f.Rehearsal() == Requests
}

// ResponseFormat is how an HTTP Request node reads the response: "autodetect", "json", "text" or "file".
// It is "" for the first versions, and where only a run can tell.
func (f Facts) ResponseFormat() string {
	format := f.Value("options", "response", "response", "responseFormat")
	if f.version() < 3 || catalog.IsExpression(format) {
		return ""
	}
	return cmp.Or(format.Str(), "autodetect")
}

// MakesAnyRequest reports whether the node is a general HTTP client. It goes by the name, to take in the community's too.
func (f Facts) MakesAnyRequest() bool {
	return strings.Contains(strings.ToLower(f.Type()), "httprequest")
}

// askingAddress matches the addresses at which services commonly take a question by POST.
var askingAddress = lazy.Regexp(`(?i)[/:](search|query|lookup|embeddings|completions|generateContent|translate|validate|verify)/?(\?|$)`)

// SeemsToAsk reports whether a request is a question by its address, whatever its method. It is a guess, and so no ground for allowing anything.
func (f Facts) SeemsToAsk() bool {
	return f.Rehearsal() == Requests && askingAddress().MatchString(f.Value("url").Str())
}
