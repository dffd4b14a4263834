package check

import (
	"strconv"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/lazy"
)

// statement is what SQL says about the values that it takes.
type statement struct {
	// highest is the largest N of a $N outside quotes, and used holds all of them.
	highest int
	used    map[int]bool
	// unordered is set if a $N stands after a larger one.
	unordered bool
	// quoted maps the N of a $N inside a string to that string.
	quoted map[int]string
	// foreign is the first placeholder in the style of another driver, such as ? or :name.
	foreign string
}

var (
	// A comment that is never closed runs to the end. Else each of many would be searched to there.
	sqlTokens = lazy.Regexp(`(?s)--[^\n]*|/\*.*?(?:\*/|$)|\$\$.*?\$\$|'(?:[^']|'')*'|"[^"]*"|` + "`[^`]*`" +
		`|\w[\w$]*|\$\d+|[=<>(,]\s*(?:\?|%s|[:@][A-Za-z_]\w*)`)
	// A modifier, as in '%$1:value%', has pg-promise leave its own quotes out.
	quotedPlaceholder = lazy.Regexp(`\$(\d+)(:value|:raw|[#^])?`)
)

func readStatement(sql string) statement {
	s := statement{used: map[int]bool{}, quoted: map[int]string{}}
	for _, token := range sqlTokens().FindAllString(sql, -1) {
		switch {
		case token[0] == '\'':
			for _, match := range quotedPlaceholder().FindAllStringSubmatch(token, -1) {
				number, _ := strconv.Atoi(match[1])
				if match[2] == "" {
					s.quoted[number] = token
				} else {
					s.used[number] = true
				}
			}
		case strings.HasPrefix(token, "$$"):
			// n8n fills in a body between dollar signs too, but a function's own arguments are also written $1.
			for _, match := range quotedPlaceholder().FindAllStringSubmatch(token, -1) {
				number, _ := strconv.Atoi(match[1])
				s.used[number] = true
			}
		case token[0] == '$':
			number, _ := strconv.Atoi(token[1:])
			s.used[number] = true
			s.unordered = s.unordered || number < s.highest
			s.highest = max(s.highest, number)
		case strings.ContainsAny(token[:1], "=<>(,") && s.foreign == "":
			s.foreign = strings.TrimSpace(token[1:])
		}
	}
	return s
}
