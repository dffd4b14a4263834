package redact

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/sluice-mcp/sluice/internal/base/lazy"
)

// phrase is a way that a command or a language gives a secret. Its pattern follows a word, and ends where the value starts.
type phrase struct {
	pattern *regexp.Regexp
	// kind is that of the value; plainName leaves it to the word.
	kind nameKind
	// bare is set if the value needs no quotes.
	bare bool
}

const anyQuote = `\\*["'` + "`]"

var phrasesByWord = sync.OnceValue(func() map[string]phrase {
	login := phrase{regexp.MustCompile(`^[ =]+(?:` + anyQuote + `)?[\w.@+/-]+:`), passwordName, true}
	pair := phrase{regexp.MustCompile(`^(?:\s*=\s*)?\(\s*` + anyQuote + `[^"'\n]*["']\s*,\s*`), passwordName, false}
	sql := phrase{regexp.MustCompile(`(?i)^\s+(?:with\s+\w+\s+)?by\s+`), passwordName, false}
	role := phrase{regexp.MustCompile(`(?i)^\s+password\s+`), passwordName, false}
	flag := phrase{regexp.MustCompile(`^ +`), plainName, true}
	encoded := phrase{regexp.MustCompile(`^\(\s*` + anyQuote + `[\w.@+/-]+:`), likelyName, true}
	digest := phrase{regexp.MustCompile(`^\(\s*` + anyQuote + `[\w-]+` + anyQuote + `\s*,\s*`), secretName, false}
	signed := phrase{regexp.MustCompile(`^\((?:\w+|\{[^}]*\}),\s*`), likelyName, false}
	const otherArguments = `^ (?:[^\s;|&]+ )*?`
	mysql := phrase{regexp.MustCompile(otherArguments + `-p`), passwordName, true}
	sshpass := phrase{regexp.MustCompile(`^ -p *`), passwordName, true}
	redis := phrase{regexp.MustCompile(otherArguments + `-a +`), passwordName, true}
	mongo := phrase{regexp.MustCompile(otherArguments + `-p +`), passwordName, true}
	docker := phrase{regexp.MustCompile(`^ login` + otherArguments[1:] + `-p +`), passwordName, true}
	sqlcmd := phrase{regexp.MustCompile(otherArguments + `-P *`), passwordName, true}
	soap := phrase{regexp.MustCompile(`^ Type=[^<>]*>`), passwordName, true}
	return map[string]phrase{
		"mysql": mysql, "mysqldump": mysql, "mysqladmin": mysql, "mariadb": mysql, "mariadb-dump": mysql,
		"mongosh": mongo, "mongodump": mongo, "mongorestore": mongo,
		"sshpass": sshpass, "redis-cli": redis, "docker": docker, "sqlcmd": sqlcmd, "Password": soap,
		"-u": login, "--user": login, "--proxy-user": login,
		"auth": pair, "HTTPBasicAuth": pair, "HTTPDigestAuth": pair, "login": pair,
		"IDENTIFIED": sql, "identified": sql, "WITH": role, "LOGIN": role, "ENCRYPTED": role, "encrypted": role,
		"--password": flag, "--token": flag, "--api-key": flag, "--secret": flag, "--client-secret": flag,
		"btoa": encoded, "from": encoded, "createHmac": digest, "sign": signed, "verify": signed,
	}
})

// afterName follows a secret's name: the "value" beside it in JSON or XML, or Python's type and "=".
var afterName = sync.OnceValue(func() phrase {
	return phrase{pattern: regexp.MustCompile(`^(?:` + anyQuote + `\s*,(?:\s|\\n)*(?:` + anyQuote + `)?value(?:` + anyQuote + `)?\s*:\s*|` + anyQuote + `\s+value=|: *(?:str|string) *= *)`)}
})

var asArgument = sync.OnceValue(func() phrase { return phrase{pattern: regexp.MustCompile(`^["'],\s*`)} })

// setters take a name and then its value.
var setters = []string{"getenv(", "environ.get(", "Header(", "header(", ".set(", ".append(", "setdefault(", ".get(", ".put(", "Property("}

// inPhrase returns the secret that the word text[start:end] leads up to.
func inPhrase(text string, start, end int) (Secret, bool) {
	word, next := text[start:end], text[end]
	// This runs for every word of every text, so most are turned away by a letter.
	if (next == ' ' && strings.IndexByte("-adiIWLEemrsP", word[0]) >= 0 || next == '(' || next == '=' || next == '\n') && len(word) <= len("--client-secret") {
		// In lower case it is prose, unless it follows the user that it is for.
		if word == "identified" && !strings.Contains(text[max(0, start-80):start], "user ") {
			return Secret{}, false
		}
		if p, ok := phrasesByWord()[word]; ok {
			return p.value(text, word, end)
		}
	}
	if !isQuote(next) && next != '\\' && !strings.HasPrefix(text[end:], ": str") && !strings.HasPrefix(text[end:], ":str") || classify(word) == plainName {
		return Secret{}, false
	}
	if start > 0 && slices.ContainsFunc(setters, func(call string) bool { return strings.HasSuffix(text[:start-1], call) }) {
		return asArgument().value(text, word, end)
	}
	// In ["x-api-key", "…"] only its look tells a value from the next name of a list.
	if start > 1 && text[start-2] == '[' {
		if secret, ok := (phrase{pattern: asArgument().pattern, kind: vagueName}).value(text, "", end); ok {
			return secret, true
		}
	}
	return afterName().value(text, word, end)
}

func (p phrase) value(text, word string, at int) (Secret, bool) {
	const longest = 200
	lead := p.pattern.FindStringIndex(text[at:min(len(text), at+longest)])
	if lead == nil {
		return Secret{}, false
	}
	start, kind := at+lead[1], max(p.kind, classify(word))
	if p.kind == passwordName && p.bare {
		// "-u KEY:" and "-u KEY:X" give a key as the user.
		user := wordStart(text, start-1)
		if runEnd(text, start, "")-start <= 1 && user >= at && fits(vagueName, text[user:start-1]) {
			return Secret{user, start - 1, aKey}, true
		}
	}
	if from, to, ok := quoted(text, start); ok {
		return named(text, from, to, kind)
	}
	end := runEnd(text[:min(len(text), start+longestQuoted)], start, "+/=.~%!@#*^:")
	// A flag may be followed by another, or by prose; "-u 1000:1000" is a user and a group.
	value := text[start:end]
	if !p.bare || strings.HasPrefix(value, "-") || strings.HasPrefix(value, "//") || p.kind == plainName && !unlikeAWord(value) || isDigits(value) && len(value) < 6 {
		return Secret{}, false
	}
	return named(text, start, end, kind)
}

var schemeless = lazy.Regexp(`^:([^\s"'/\\` + "`" + `]+)@(?:tcp\(|unix\(|[\w.-]+(?::\d{2,5}\b|/\w))`)

// inDSN returns the password in user:password@host:port, where the user ends at text[at]. Without a port or path it may be mailto:.
func inDSN(text string, at int) (Secret, bool) {
	const longest = 300
	rest := text[at:min(len(text), at+longest)]
	if !strings.Contains(rest, "@") {
		return Secret{}, false
	}
	match := schemeless().FindStringSubmatchIndex(rest)
	if match == nil || strings.HasPrefix(rest[match[3]:], "@sha256:") {
		return Secret{}, false
	}
	return named(text, at+match[2], at+match[3], passwordName)
}
