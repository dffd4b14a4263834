package cli

import (
	"context"
	"fmt"
	"os"
	"os/user"

	"github.com/sluice-mcp/sluice/internal/app"
	"github.com/sluice-mcp/sluice/internal/control/access"
	"github.com/sluice-mcp/sluice/internal/model/catalog"
	"github.com/sluice-mcp/sluice/internal/model/redact"
)

// callActor is the name under which a command's calls are recorded.
const callActor = "cli"

// instanceCall is a call on the instance, under the rules of a tool. It has the catalogue, and shows its progress.
func (p Process) instanceCall(ctx context.Context, a *app.App, tool string) (access.Call, error) {
	return p.prepared(ctx, a, a.LocalCall(ctx, callActor, tool))
}

// fileCall is a call that works on files alone, and so opens no database.
func (p Process) fileCall(ctx context.Context, a *app.App) (access.Call, error) {
	return p.prepared(ctx, a, access.Call{Actor: callActor, Redactor: redact.NewRedactor(nil)})
}

func (p Process) prepared(ctx context.Context, a *app.App, call access.Call) (_ access.Call, err error) {
	call.OnProgress = p.tellProgress
	call.Catalog, err = p.catalog(ctx, a)
	return call, err
}

// catalog returns the catalogue, showing progress if it has to be fetched first.
func (p Process) catalog(ctx context.Context, a *app.App) (*catalog.Catalog, error) {
	report, done := progress(p.Stderr)
	defer done()
	return a.Catalogs.Get(ctx, report)
}

// cachedCatalog returns nil if there is none yet: a picture is not worth a download.
func cachedCatalog(ctx context.Context, a *app.App) (*catalog.Catalog, error) {
	if _, err := a.Catalogs.Status(); err != nil {
		return nil, nil //nolint:nilerr,nilnil // drawing works without one
	}
	return a.Catalogs.Get(ctx, nil)
}

// operatingUser names the account that runs this process. One in a container may have only a number.
func operatingUser() string {
	if account, err := user.Current(); err == nil {
		return account.Username
	}
	return fmt.Sprintf("uid %d", os.Getuid())
}
