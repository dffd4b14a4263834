package cli

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"github.com/sluice-mcp/sluice/internal/app"
	"github.com/sluice-mcp/sluice/internal/front/console"
)

func consoleCommand(p Process) *cobra.Command {
	var address string
	cmd := &cobra.Command{
		Use:   "console",
		Short: "Review and approve operations in a browser",
		Args:  cobra.NoArgs,
		RunE:  p.withApp(func(ctx context.Context, a *app.App, _ []string) error { return p.serveConsole(ctx, a, address) }),
	}
	cmd.Flags().StringVar(&address, "listen", "127.0.0.1:8765", "a loopback address; port 0 picks a free one")
	return cmd
}

func (p Process) serveConsole(ctx context.Context, a *app.App, address string) error {
	if err := p.needScreen("the console's sign-in link can approve operations"); err != nil {
		return err
	}
	if _, err := a.Store(ctx); err != nil {
		return err
	}
	listener, err := console.Listen(ctx, address)
	if err != nil {
		return err
	}
	a.Hub.KeepGuards(ctx, a.Environment.Org)
	local := localConsole(a, listener)
	printf(p.Stdout, "Open this link to sign in. It works once, within %d minutes:\n\n  %s\n\nCtrl+C stops the console.\n",
		console.LinkLifetime/time.Minute, local.Link())
	return serveLocal(ctx, a, listener, local)
}

func localConsole(a *app.App, listener net.Listener) *console.Local {
	return console.NewLocal(listener.Addr().String(), console.Session{Person: operatingUser(), Inbox: a.Inbox}, console.Options{Hub: a.Hub, Logger: a.Logger})
}

// serveLocal serves until ctx ends, and then sees through what a person is having applied.
func serveLocal(ctx context.Context, a *app.App, listener net.Listener, local *console.Local) error {
	server := &http.Server{Handler: local, ReadHeaderTimeout: 10 * time.Second, ErrorLog: slog.NewLogLogger(a.Logger.Handler(), slog.LevelWarn)}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), consoleDrain)
	defer cancel()
	return errors.Join(server.Shutdown(ctx), server.Close())
}

// consoleDrain is how long a console that is stopped waits for the requests that have begun.
const consoleDrain = time.Minute
