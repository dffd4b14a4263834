package visible_test

import (
	"encoding/json"
	"testing"

	"github.com/sluice-mcp/sluice/internal/base/visible"
)

func TestHiddenCharactersAreSpeltOut(t *testing.T) {
	for text, want := range map[string]string{
		"plain é 😀":    "plain é 😀",
		"a\x1b[2Jb":    `a\u001b[2Jb`,
		"a\u009bb":     `a\u009bb`,
		"pay\u202efdp": `pay\u202efdp`,
		"a\u2028b\r\n": `a\u2028b\u000d` + "\n",
		"\U0001fffe":   `\ud83f\udffe`,
	} {
		if got := visible.Text(text, "\n"); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}

func TestJSONMeansTheSameAfterwards(t *testing.T) {
	const text = "a\u202e\u2029\U0001fffe\u0085b"
	var got string
	err := json.Unmarshal([]byte(visible.Text(`"`+text+`"`, "")), &got)
	if err != nil || got != text {
		t.Fatalf("got %q, %v", got, err)
	}
}
