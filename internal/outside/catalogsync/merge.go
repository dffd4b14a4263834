package catalogsync

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/model/catalog"
	"github.com/sluice-mcp/sluice/internal/outside/nodepack"
)

// merger adds community packages to a catalogue's contents. The first to describe a package or a
// credential type keeps it, so the order is the instance, added packages, the verified list.
type merger struct {
	catalog.Contents
	described   map[string]bool
	credentials credentialIndex
	// n8n gives the same settings to every polling or declarative node, so a built-in one lends them.
	pollTimes, requestOptions *jsontree.Value
}

func merge(contents catalog.Contents, e *extras) catalog.Contents {
	m := merger{Contents: contents, described: map[string]bool{}, credentials: credentialIndex{}}
	m.Nodes = slices.Clone(m.Nodes)
	m.Credentials = slices.Clone(m.Credentials)
	m.Community = map[string]catalog.Package{}
	m.Attachments = map[string][]byte{}
	for _, credential := range m.Credentials {
		m.credentials[credential.Get("name").Str()] = credential
	}
	for _, node := range m.Nodes {
		name := node.Get("name").Str()
		m.described[catalog.PackageName(name)] = true
		if catalog.BuiltIn(name) {
			m.borrowSettings(node)
		}
	}
	for _, pkg := range e.Added {
		about := m.add(pkg)
		about.Added = true
		m.Community[pkg.Name] = about
		m.Attachments[catalog.ReadmeName(pkg.Name)] = []byte(pkg.Readme)
	}
	for _, listed := range e.Verified {
		about, added := m.Community[listed.Package.Name]
		if !added {
			about = m.add(&listed.Package)
		}
		about.Verified = true
		about.Downloads = listed.Downloads
		about.Author = cmp.Or(listed.Package.Author, about.Author)
		m.Community[listed.Package.Name] = about
	}
	return m.Contents
}

func (m *merger) borrowSettings(node *jsontree.Value) {
	for _, property := range node.Get("properties").Items() {
		name := property.Get("name").Str()
		switch {
		case name == "pollTimes" && m.pollTimes == nil && node.Get("polling").True():
			m.pollTimes = property
		case name == "requestOptions" && property.Get("isNodeSetting").True():
			// Some nodes add options of their own.
			if m.requestOptions == nil || property.Get("options").Len() < m.requestOptions.Get("options").Len() {
				m.requestOptions = property
			}
		}
	}
}

func (m *merger) add(pkg *nodepack.Package) catalog.Package {
	about := catalog.Package{Version: pkg.Version, Author: pkg.Author, Unconfirmed: !m.described[pkg.Name]}
	if !about.Unconfirmed {
		return about
	}
	source := &nodePackage{name: pkg.Name, nodes: jsontree.NewArray(), credentials: jsontree.NewArray()}
	for _, node := range pkg.Nodes {
		m.addSettings(node)
		source.nodes.Append(node.Description)
	}
	for _, credential := range pkg.Credentials {
		if name := credential.Get("name").Str(); m.credentials[name] == nil {
			m.credentials[name] = credential
			about.Credentials = append(about.Credentials, name)
			source.credentials.Append(credential)
		}
	}
	derived := deriveBeside([]*nodePackage{source}, m.credentials)
	for _, node := range derived.Nodes {
		// A tool variant may replace any member, even the name.
		if bare, own := strings.CutPrefix(node.Get("name").Str(), pkg.Name+"."); own && usable(bare, node) {
			m.Nodes = append(m.Nodes, node)
		}
	}
	m.Credentials = append(m.Credentials, derived.Credentials...)
	return about
}

// addSettings adds the parameters that n8n adds when it loads a node.
func (m *merger) addSettings(node nodepack.Node) {
	properties := node.Description.Get("properties")
	find := func(name string) *jsontree.Value {
		return properties.At(slices.IndexFunc(properties.Items(), named(name)))
	}
	if node.Description.Get("polling").True() && m.pollTimes != nil && find("pollTimes") == nil {
		properties.Insert(0, m.pollTimes.Clone())
	}
	if node.CORS {
		origins := jsontree.MustParse(`{"displayName":"Allowed Origins (CORS)","name":"allowedOrigins","type":"string","default":"*"}`)
		if options := find("options"); options != nil {
			options.Ensure("options", jsontree.Array).Insert(0, origins)
		} else {
			properties.Append(origins)
		}
	}
	if !node.Declarative || m.requestOptions == nil {
		return
	}
	settings := m.requestOptions.Clone()
	own := find("requestOptions")
	if own == nil {
		properties.Append(settings)
		return
	}
	options := slices.Concat(settings.Get("options").Items(), own.Get("options").Items())
	slices.SortStableFunc(options, func(a, b *jsontree.Value) int {
		return cmp.Compare(a.Get("displayName").Str(), b.Get("displayName").Str())
	})
	own.Replace(settings.Set("options", jsontree.NewArray(options...)))
}
