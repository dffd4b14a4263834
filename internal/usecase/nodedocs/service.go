// Package nodedocs answers questions about node types: which one does a job, and how it is configured.
package nodedocs

import (
	"runtime"
	"sync"
	"weak"

	"github.com/sluice-mcp/sluice/internal/analysis/search"
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/model/catalog"
)

// MaxAnswer is the most bytes that a result takes as compact JSON.
const MaxAnswer = 45_000

// Service is safe for concurrent use.
type Service struct {
	indexes memo[catalog.Catalog, *search.Index]
	// extras has the members of a raw description that the catalogue does not read.
	extras memo[catalog.Description, *jsontree.Value]
}

// New returns a service that has loaded nothing yet.
func New() *Service { return &Service{} }

// A memo keeps what was derived from an object for as long as the object lives, so that a replaced catalogue is let go.
type memo[K, V any] struct {
	// mu is held while a value is derived. The first search comes while Preload is at work, and would do it all again.
	mu     sync.Mutex
	values sync.Map
}

func (m *memo[K, V]) get(object *K, derive func() (V, error)) (V, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	key := weak.Make(object)
	stored, _ := m.values.Load(key)
	if value, ok := stored.(V); ok {
		return value, nil
	}
	value, err := derive()
	if err == nil {
		m.values.Store(key, value)
		runtime.AddCleanup(object, func(key weak.Pointer[K]) { m.values.Delete(key) }, key)
	}
	return value, err
}

// Preload reads the search index ahead of the first search, which reports any fault in it.
func (s *Service) Preload(cat *catalog.Catalog) { _, _ = s.index(cat) }

func (s *Service) index(cat *catalog.Catalog) (*search.Index, error) {
	return s.indexes.get(cat, func() (*search.Index, error) {
		data, err := cat.Attachment(search.IndexName)
		if err != nil {
			return nil, err
		}
		index, err := search.Load(data)
		if err != nil {
			return nil, problem.New(problem.CatalogUnavailable, "%w", err).WithHint("Run `sluice catalog sync` to build it again.")
		}
		return index, nil
	})
}

// Identity names a node type in every result.
type Identity struct {
	// NodeType is the short name, and WorkflowNodeType the one that a workflow needs.
	NodeType         string `json:"nodeType"`
	WorkflowNodeType string `json:"workflowNodeType"`
	DisplayName      string `json:"displayName"`
	Description      string `json:"description,omitzero"`
	Category         string `json:"category,omitzero"`
	Package          string `json:"package"`
	// Deprecated is set for a type that the editor no longer offers.
	Deprecated   bool   `json:"deprecated,omitzero"`
	IsCommunity  bool   `json:"isCommunity,omitzero"`
	IsVerified   bool   `json:"isVerified,omitzero"`
	AuthorName   string `json:"authorName,omitzero"`
	NPMDownloads int    `json:"npmDownloads,omitzero"`
	// Installation is set for a community node that the instance may lack.
	Installation string `json:"installation,omitzero"`
	// Untrusted names the community package that wrote the text of this result.
	Untrusted string `json:"untrusted,omitzero"`
}

func identify(cat *catalog.Catalog, name, displayName, description, category string, deprecated bool) Identity {
	id := Identity{
		NodeType: catalog.ShortName(name), WorkflowNodeType: name, DisplayName: plain(displayName, 100),
		Description: plain(description, 200), Category: plain(category, 30), Deprecated: deprecated,
		Package: catalog.PackageName(name),
	}
	if !catalog.BuiltIn(name) {
		id.IsCommunity = true
		id.Untrusted = id.Package
		id.addPackage(cat)
	}
	return id
}

// fits reports whether a result encodes within the size.
func fits(result any, size int) bool {
	data, err := jsontree.Marshal(result)
	return err == nil && len(data) <= size
}

// trim shortens a list of a result until the result fits the cap. Before each try, cut is told how many are gone.
func trim[T any](result any, list *[]T, cut func(gone int)) {
	for all := len(*list); len(*list) > 0 && !fits(result, MaxAnswer); {
		*list = (*list)[:len(*list)*4/5]
		cut(all - len(*list))
	}
}
