package app

import (
	"errors"
	"log/slog"
	"testing"

	"github.com/sluice-mcp/sluice/internal/app/config"
	"github.com/sluice-mcp/sluice/internal/control/operation"
	"github.com/sluice-mcp/sluice/internal/outside/store"
)

// emptyHub has a new home and no instance.
func emptyHub(t *testing.T) *Hub {
	t.Helper()
	env := map[string]string{"SLUICE_HOME": t.TempDir(), "SLUICE_CACHE_DIR": t.TempDir()}
	c, err := config.Load(func(name string) string { return env[name] })
	if err != nil {
		t.Fatal(err)
	}
	h, err := NewHub(c, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	return h
}

func TestAnAppThatTwoCallsLoadAtOnceIsKeptOnce(t *testing.T) {
	h := emptyHub(t)
	defer h.Close()
	e := Environment{Org: "acme"}
	var loaded [2]*App
	for i := range loaded {
		a, err := h.load(t.Context(), e)
		if err != nil {
			t.Fatal(err)
		}
		loaded[i] = a
	}
	first := h.hold(e, loaded[0])
	second := h.hold(e, loaded[1])
	h.closing.Wait()
	if first != second || first.tasks.life.Err() != nil {
		t.Error("the calls do not share one open App")
	}
	if loaded[1].tasks.life.Err() == nil {
		t.Error("the background work of the other App goes on")
	}
}

func TestAGuardThatCannotBeKeptIsNotTakenForSomeoneElses(t *testing.T) {
	h := emptyHub(t)
	own, op := instances{h, store.DefaultOrg}, &operation.Operation{Instance: "https://n8n.example.com"}
	if err := own.keepGuard(t.Context(), op); err != nil {
		t.Errorf("without a key: %v", err)
	}
	if err := h.Close(); err != nil {
		t.Fatal(err)
	}
	if own.keepGuard(t.Context(), op) == nil {
		t.Error("nobody is told that the database cannot be read")
	}
	if err := own.Reach(t.Context(), op); err == nil || errors.Is(err, errNoKey) {
		t.Errorf("the cause given is: %v", err)
	}
}
