// Package admin looks after what an instance holds beside workflows and executions.
package admin

import (
	"context"
	"log/slog"
	"strconv"

	"github.com/sluice-mcp/sluice/internal/gate"
	"github.com/sluice-mcp/sluice/internal/jsontree"
	"github.com/sluice-mcp/sluice/internal/n8n"
	"github.com/sluice-mcp/sluice/internal/problem"
	"github.com/sluice-mcp/sluice/internal/store"
)

// Service is the use cases for one instance.
type Service struct {
	Reader *n8n.Reader
	Gate   *gate.Gate
	Store  func(context.Context) (*store.Store, error)
	Logger *slog.Logger
	// References are those that a credential's values may be.
	References References
}

// Register tells the gate of this package's actions.
func (s *Service) Register() {
	s.Gate.Register(func() gate.Action { return &apiCall{} })
	s.Gate.Register(func() gate.Action { return &credentialAction{service: s} })
	s.Gate.Register(func() gate.Action { return &officialAction{} })
}

// need refuses the first blank argument. They come as name, value, name, value.
func need(action string, arguments ...string) error {
	for i := 0; i+1 < len(arguments); i += 2 {
		if arguments[i+1] == "" {
			return problem.New(problem.InvalidArguments, "%s needs %s", action, arguments[i])
		}
	}
	return nil
}

// fields makes an object of name, value, name, value, without the blank values.
func fields(pairs ...string) *jsontree.Value {
	object := jsontree.NewObject()
	for i := 0; i+1 < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			object.Set(pairs[i], jsontree.NewString(pairs[i+1]))
		}
	}
	return object
}

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}
