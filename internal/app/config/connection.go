package config

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/outside/n8n"
	"github.com/sluice-mcp/sluice/internal/outside/store"
)

// ConnectionVariable picks one of the stored connections by its address.
const ConnectionVariable = "SLUICE_CONNECTION"

// CAFileVariable names the certificates that are trusted beside the system's.
const CAFileVariable = "SLUICE_CA_FILE"

// Connection is an instance's address, and the secrets that belong to that instance alone.
type Connection struct {
	// Address may hold a password.
	Address        string `json:"address"`
	APIKey         string `json:"apiKey"`
	WriteKey       string `json:"writeKey,omitzero"`
	MCPToken       string `json:"mcpToken,omitzero"`
	CFClientID     string `json:"cfClientId,omitzero"`
	CFClientSecret string `json:"cfClientSecret,omitzero"`
	// These two endpoints may be whole URLs, and are sent the secrets.
	APIEndpoint  string `json:"apiEndpoint,omitzero"`
	RESTEndpoint string `json:"restEndpoint,omitzero"`
	// These two may be whole URLs as well. They are sent no secret, but real runs.
	WebhookEndpoint string `json:"webhookEndpoint,omitzero"`
	FormEndpoint    string `json:"formEndpoint,omitzero"`
	// Extra holds the values of Config.ExtraVariables.
	Extra map[string]string `json:"extra,omitempty"`
}

func (c *Connection) fields() map[string]*string {
	return map[string]*string{
		"N8N_API_URL": &c.Address, "N8N_API_KEY": &c.APIKey, "N8N_API_WRITE_KEY": &c.WriteKey,
		"N8N_MCP_ACCESS_TOKEN": &c.MCPToken, "N8N_CF_CLIENT_ID": &c.CFClientID, "N8N_CF_CLIENT_SECRET": &c.CFClientSecret,
		"N8N_PUBLIC_API_ENDPOINT": &c.APIEndpoint, "N8N_ENDPOINT_REST": &c.RESTEndpoint,
		"N8N_ENDPOINT_WEBHOOK": &c.WebhookEndpoint, "N8N_ENDPOINT_FORM": &c.FormEndpoint,
	}
}

// ConnectionOf reads a connection's variables, and the extra ones that are named.
func ConnectionOf(getenv func(string) string, extra ...string) Connection {
	c := Connection{Extra: map[string]string{}}
	for name, field := range c.fields() {
		*field = strings.TrimSpace(getenv(name))
	}
	for _, name := range extra {
		if value := strings.TrimSpace(getenv(name)); value != "" {
			c.Extra[name] = value
		}
	}
	return c
}

// Variables spells the connection as variables, the empty ones included.
func (c Connection) Variables() map[string]string {
	values := map[string]string{}
	maps.Copy(values, c.Extra)
	for name, field := range c.fields() {
		values[name] = *field
	}
	return values
}

// Or fills what c lacks from other.
func (c Connection) Or(other Connection) Connection {
	fallback := other.Variables()
	for name, field := range c.fields() {
		*field = cmp.Or(*field, fallback[name])
	}
	extra := map[string]string{}
	maps.Copy(extra, other.Extra)
	maps.Copy(extra, c.Extra)
	c.Extra = extra
	return c
}

// Diverts reports whether c names an endpoint's URL that stored does not have, and so must not get its secrets.
func (c Connection) Diverts(stored Connection) bool {
	another := func(given, kept string) bool { return strings.Contains(given, "://") && given != kept }
	return another(c.APIEndpoint, stored.APIEndpoint) || another(c.RESTEndpoint, stored.RESTEndpoint)
}

// Root names the instance, without any password. It is "" if the address is not one.
func (c Connection) Root() string { return rootOf(c.Address) }

func rootOf(address string) string {
	root, _ := n8n.RootOf(address) // connecting says what is wrong with it
	return root
}

// Connections are what `sluice setup` has stored in one home.
type Connections struct {
	// Default is the root of the one that serves when nothing names another. It may be "".
	Default string                `json:"default"`
	ByRoot  map[string]Connection `json:"connections"`
}

// Find returns the connection of an address, however it is spelled.
func (cs Connections) Find(address string) (Connection, bool) {
	c, found := cs.ByRoot[rootOf(address)]
	return c, found
}

// Roots lists the instances in order.
func (cs Connections) Roots() []string { return slices.Sorted(maps.Keys(cs.ByRoot)) }

func decodeConnections(text []byte) (Connections, error) {
	cs := Connections{ByRoot: map[string]Connection{}}
	if text != nil && json.Unmarshal(text, &cs) != nil {
		return cs, problem.New(problem.NotConfigured, "the stored connections are in a format that this Sluice does not know")
	}
	return cs, nil
}

// StoreOptions say where the database is.
func (c *Config) StoreOptions() store.Options {
	return store.Options{Home: c.Home, Key: c.Key, DatabaseURL: c.DatabaseURL}
}

// Connections reads the stored connections, without opening the database.
func (c *Config) Connections() (Connections, error) {
	text, err := store.ReadConnections(c.StoreOptions())
	if err != nil {
		return Connections{}, err
	}
	return decodeConnections(text)
}

// UpdateConnections stores what change makes of the connections. It sets the database up, whose key encrypts them.
func (c *Config) UpdateConnections(ctx context.Context, change func(*Connections)) error {
	db, err := store.Open(ctx, c.StoreOptions())
	if err != nil {
		return err
	}
	defer db.Close()
	return db.UpdateConnections(ctx, func(old []byte) ([]byte, error) {
		cs, err := decodeConnections(old)
		if err != nil {
			return nil, err
		}
		change(&cs)
		return json.Marshal(cs)
	})
}

// Storage reads only where the home and the database are. Unlike Load, it works whatever is wrong with what they hold.
func Storage(getenv func(string) string) *Config {
	env := func(name string) string { return strings.TrimSpace(getenv(name)) }
	return &Config{
		Home:        folder(env("SLUICE_HOME"), os.UserConfigDir),
		CacheDir:    folder(env("SLUICE_CACHE_DIR"), os.UserCacheDir),
		Key:         env("SLUICE_KEY"),
		DatabaseURL: env("SLUICE_DATABASE_URL"),
		Getenv:      getenv,
	}
}
