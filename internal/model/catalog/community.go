package catalog

// Package is what is known of a community package beyond its descriptions.
type Package struct {
	Version   string `json:"version,omitzero"`
	Author    string `json:"author,omitzero"`
	Downloads int    `json:"downloads,omitzero"`
	// Verified packages are on n8n's list, and Added ones were read from npm at a person's request.
	Verified bool `json:"verified,omitzero"`
	Added    bool `json:"added,omitzero"`
	// Unconfirmed says that the descriptions are not the instance's, so the package may not be installed there.
	Unconfirmed bool `json:"unconfirmed,omitzero"`
	// Credentials are the credential types that an unconfirmed package brought.
	Credentials []string `json:"credentials,omitzero"`
}

// Community has the added and verified packages by name. The map is not a copy.
func (c *Catalog) Community() map[string]Package { return c.community }

// PackageOf describes the package of a full type name. It is zero unless that is added or verified.
func (c *Catalog) PackageOf(name string) Package { return c.community[PackageName(name)] }

// ReadmeName is the attachment that holds a package's README.
func ReadmeName(pkg string) string { return "readme/" + pkg }

// Readme returns the README of a type's package, or "" if there is none.
func (c *Catalog) Readme(name string) (string, error) {
	entry := attachmentEntry(ReadmeName(PackageName(name)))
	if c.entries[entry] == nil {
		return "", nil
	}
	return c.text(entry)
}
