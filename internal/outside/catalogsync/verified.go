package catalogsync

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/model/catalog"
	"github.com/sluice-mcp/sluice/internal/outside/nodepack"
)

// VerifiedURL is where n8n publishes its list of verified community nodes.
const VerifiedURL = "https://api.n8n.io/api/community-nodes"

const (
	maxVerifiedPages = 1000
	pageTimeout      = time.Minute
)

type verifiedPackage struct {
	Package   nodepack.Package `json:"package"`
	Downloads int              `json:"downloads,omitzero"`
}

// Verified keeps the catalogue and adds the list of verified nodes at the address, in place of an earlier list.
func Verified(address string) Source {
	return func(ctx context.Context, j *job) error {
		j.step(stepDownload, "Downloading the list of verified nodes")
		listed, err := fetchVerified(ctx, address)
		if err != nil {
			return problem.New(problem.BadResponse, "the list of verified nodes cannot be read: %w", err).
				WithHint("Try again later, or check SLUICE_VERIFIED_NODES_URL. An earlier list is kept.")
		}
		e := j.loadExtras()
		e.Verified = listed
		return j.recompile(ctx, e)
	}
}

// WithoutVerified undoes Verified.
func WithoutVerified() Source {
	return func(ctx context.Context, j *job) error { return j.recompile(ctx, &extras{Added: j.loadExtras().Added}) }
}

func fetchVerified(ctx context.Context, address string) ([]*verifiedPackage, error) {
	list := verifiedList{byName: map[string]*verifiedPackage{}, seen: map[string]bool{}}
	for page, size := 1, 0; page <= maxVerifiedPages && size <= maxFile; page++ {
		body, err := fetchPage(ctx, address, page)
		if err != nil {
			return nil, fmt.Errorf("page %d: %w", page, err)
		}
		size += len(body.Bytes())
		entries := body.Get("data").Items()
		for _, entry := range entries {
			// Older releases of the service wrap an entry.
			list.take(cmp.Or(entry.Get("attributes"), entry))
		}
		if last, told := body.Get("meta", "pagination", "pageCount").Int(); len(entries) > 0 && (!told || page < last) {
			continue
		}
		if len(list.packages) == 0 {
			return nil, errors.New("it describes no nodes")
		}
		return list.packages, nil
	}
	return nil, fmt.Errorf("it has more than %d pages or %d MB", maxVerifiedPages, maxFile>>20)
}

type verifiedList struct {
	packages []*verifiedPackage
	byName   map[string]*verifiedPackage
	seen     map[string]bool
}

// take skips an entry that cannot be used: one author's mistake must not cost the whole list.
func (l *verifiedList) take(entry *jsontree.Value) {
	full := entry.Get("name").Str()
	description := entry.Get("nodeDescription")
	name := cmp.Or(entry.Get("packageName").Str(), catalog.PackageName(full))
	bare := catalog.BareName(full)
	if !communityName(name) || !usable(bare, description) || l.seen[name+"."+bare] {
		return
	}
	l.seen[name+"."+bare] = true
	listed := l.byName[name]
	if listed == nil {
		listed = &verifiedPackage{Package: nodepack.Package{Name: name, Version: entry.Get("npmVersion").Str(), Author: entry.Get("authorName").Str()}}
		listed.Downloads, _ = entry.Get("numberOfDownloads").Int()
		l.byName[name] = listed
		l.packages = append(l.packages, listed)
	}
	listed.Package.Nodes = append(listed.Package.Nodes, nodepack.Node{Description: description.Set("name", text(bare))})
}

func fetchPage(ctx context.Context, address string, page int) (*jsontree.Value, error) {
	ctx, cancel := context.WithTimeout(ctx, pageTimeout)
	defer cancel()
	target, err := url.Parse(address)
	if err != nil {
		return nil, err
	}
	query := target.Query()
	query.Set("pagination[page]", strconv.Itoa(page))
	query.Set("pagination[pageSize]", "25")
	// These are the newest kinds of node that n8n 2.41 says it can load.
	query.Set("maxAiNodeSdk", "1")
	query.Set("maxN8nNodesApiVersion", "1")
	target.RawQuery = query.Encode()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, target.String(), nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the service answered with status %d", response.StatusCode)
	}
	body, err := readJSON(response.Body)
	if err == nil && !body.Get("data").Is(jsontree.Array) {
		return nil, errors.New("the answer has no list named data")
	}
	return body, err
}
