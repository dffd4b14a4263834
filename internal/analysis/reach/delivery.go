package reach

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/lazy"
	"github.com/sluice-mcp/sluice/internal/base/walk"
	"github.com/sluice-mcp/sluice/internal/model/catalog"
	"github.com/sluice-mcp/sluice/internal/model/nodefacts"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
)

// delivery is one secret or credential, sent by one node to one destination.
type delivery struct {
	Move
	// secret is a placeholder or a reference, and the same in any version. Without one, the credential is sent.
	secret string
	// destination is a host, ownService, or the expression that computes the host.
	destination string
}

func (d delivery) sendsTheSame(other delivery) bool {
	return d.secret == other.secret && d.Credential.mayBe(other.Credential)
}

// keptOutside reports whether n8n has what is sent, as it has a credential or a variable, and the workflow only names it.
func (d delivery) keptOutside() bool { return d.secret == "" || strings.HasPrefix(d.secret, "$") }

// ownService is the destination that a credential itself names.
const ownService = "its own service"

func deliveriesOf(cat *catalog.Catalog, wf *workflow.Workflow) ([]delivery, error) {
	if wf == nil {
		return nil, nil
	}
	fields := secretFields(wf)
	var deliveries []delivery
	for _, n := range wf.Nodes() {
		secrets := secretsOf(n, fields)
		if n.IsNote() || len(secrets) == 0 && n.Credentials().Len() == 0 {
			continue
		}
		facts, err := nodefacts.Load(cat, n)
		if err != nil {
			return nil, err
		}
		s := &node{Facts: facts, survey: &survey{reach: &Reach{}, catalog: cat}}
		s.credentials()
		for _, credential := range s.reach.Credentials {
			destinations, err := s.destinationsOf(wf, credential.Type)
			if err != nil {
				return nil, err
			}
			what := fmt.Sprintf("the credential %q", credential.Name)
			deliveries = append(deliveries, delivery{Move: Move{Node: n.Name(), What: what, Credential: credential}}.to(destinations)...)
		}
		if len(secrets) > 0 {
			destinations := s.destinations(wf, func(string) bool { return true })
			for _, secret := range secrets {
				deliveries = append(deliveries, delivery{Move: Move{Node: n.Name(), What: "a secret"}, secret: secret}.to(destinations)...)
			}
		}
	}
	return deliveries, nil
}

// to returns the delivery once for each destination.
func (d delivery) to(destinations []string) (deliveries []delivery) {
	for _, destination := range destinations {
		d.destination = destination
		d.Host = destination
		if strings.HasPrefix(destination, AnyHost) {
			d.Host = AnyHost
		}
		deliveries = append(deliveries, d)
	}
	return deliveries
}

// destinationsOf returns where the node sends its credential of a type.
func (n *node) destinationsOf(wf *workflow.Workflow, credentialType string) ([]string, error) {
	credential, err := n.catalog.Credential(credentialType)
	if err != nil {
		return nil, err
	}
	declared := n.Config != nil && slices.ContainsFunc(n.Config.Description.Credentials, func(use catalog.CredentialUse) bool { return use.Name == credentialType })
	generic := credential != nil && credential.Raw.Get("genericAuth").True()
	if declared && !generic && !n.MakesAnyRequest() {
		// A service's own node may take the address of a picture or a page, to which the credential does not go.
		namesServer := func(name string) bool {
			return containsAny(strings.ToLower(name), "base", "api", "endpoint", "proxy", "host", "server", "domain", "repository", "registry")
		}
		return append(n.destinations(wf, namesServer), ownService), nil
	}
	destinations := n.destinations(wf, func(string) bool { return true })
	if credential != nil {
		named := hostsWrittenIn(credential.Raw)
		for i, destination := range destinations {
			if slices.Contains(named, destination) {
				destinations[i] = ownService
			}
		}
	}
	return destinations, nil
}

// destinations returns where the node's parameters of some names send it, and the hosts that its code names.
func (n *node) destinations(wf *workflow.Workflow, counts func(parameter string) bool) []string {
	var destinations []string
	computed := false
	n.Parameters().Walk(nil, func(path jsontree.Path, v *jsontree.Value) bool {
		name := parameterName(path)
		if !takesAddress(n.Type(), name) || !counts(name) {
			return true
		}
		n.reach.Hosts = nil
		n.addresses(name, v)
		for _, host := range n.reach.Hosts {
			if host == AnyHost {
				host += " " + hostPart(v)
				computed = true
			}
			destinations = append(destinations, host)
		}
		return false
	})
	if computed {
		destinations = append(destinations, hostsFeeding(wf, n.Name())...)
	}
	n.code()
	n.effects()
	if len(n.reach.CallsOut())+len(n.reach.Commands) > 0 {
		destinations = append(destinations, hostsWrittenIn(n.Parameters())...)
	}
	return destinations
}

func parameterName(path jsontree.Path) string {
	if len(path) == 0 {
		return ""
	}
	return path[len(path)-1].Key
}

var (
	// computedHost matches an address up to the end of a host that holds expressions.
	computedHost = lazy.Regexp(`(?s)^.*?\}\}(?:\{\{.*?\}\}|[^/?#])*`)
	writtenURL   = lazy.Regexp(`(?i)\b(?:https?|wss?)://[^\s"'` + "`" + `<>(),;$]+`)
)

// hostPart leaves out the path of a computed address, so that changing only that moves nothing.
func hostPart(address *jsontree.Value) string {
	if part := computedHost().FindString(address.Str()); part != "" {
		return part
	}
	return string(address.Canonical())
}

// hostsWrittenIn returns the hosts of the URLs in any text of a value.
func hostsWrittenIn(v *jsontree.Value) (hosts []string) {
	v.Walk(nil, func(_ jsontree.Path, v *jsontree.Value) bool {
		for _, address := range writtenURL().FindAllString(v.Str(), -1) {
			if host := hostOf(address, false); host != "" && host != AnyHost {
				hosts = append(hosts, host)
			}
		}
		return true
	})
	return hosts
}

// hostsFeeding returns the hosts that a computed address may be made of: those in the data of the nodes before it.
func hostsFeeding(wf *workflow.Workflow, name string) (hosts []string) {
	nodes := wf.NodesByName()
	sources := map[string][]string{}
	for _, edge := range wf.Edges() {
		if _, exists := nodes[edge.From]; exists && edge.From != name {
			sources[edge.To] = append(sources[edge.To], edge.From)
		}
	}
	for earlier := range walk.From(sources[name], walk.Along(sources)) {
		source := nodes[earlier]
		hosts = append(hosts, hostsWrittenIn(wf.JSON().Get("pinData", earlier))...)
		for key, value := range source.Parameters().Members() {
			// An address that the node calls is not passed on.
			if !takesAddress(source.Type(), key) {
				hosts = append(hosts, hostsWrittenIn(value)...)
			}
		}
	}
	return hosts
}
