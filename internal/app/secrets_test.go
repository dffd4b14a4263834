package app_test

import (
	"strings"
	"testing"
)

func TestTheSecretOfAProxyIsHiddenWhereverItTurnsUp(t *testing.T) {
	const pass = "Gate7Pl4nted9Zq2"
	w := newWatched(t, "n8n: {headers: {X-Gate: "+pass+", X-Stage: production}}")
	got := w.hub.Root().Redactor(t.Context()).Text("x-gate is " + pass + " in production")
	if strings.Contains(got, pass) || !strings.Contains(got, "in production") {
		t.Error(got)
	}
}
