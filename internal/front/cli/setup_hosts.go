package cli

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/app/config"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/outside/hostconfig"
	"github.com/sluice-mcp/sluice/internal/usecase/guides"
)

// entriesOf returns the entries that the hosts have, and the fault of the first file that cannot be read.
func entriesOf(hosts []hostconfig.Host) (entries []*hostconfig.Entry, unreadable error) {
	for _, h := range hosts {
		for file := &h; file != nil; file = file.Former {
			entry, err := file.Read()
			unreadable = cmp.Or(unreadable, err)
			if entry != nil {
				entries = append(entries, entry)
			}
		}
	}
	return entries, unreadable
}

// filledByHost reports whether a value of an entry only names one, as ${env:KEY} does.
func filledByHost(value string) bool { return strings.HasPrefix(value, "$") }

// heldIn returns the address and secrets that stand in an entry itself.
func heldIn(entry *hostconfig.Entry, extra ...string) config.Connection {
	return config.ConnectionOf(func(name string) string {
		if value := entry.Env[name]; !filledByHost(value) {
			return value
		}
		return ""
	}, extra...)
}

// instanceOf returns the root of the n8n that an entry names, or "".
func instanceOf(entry *hostconfig.Entry) string {
	return config.Connection{Address: cmp.Or(entry.Env[addressVariable], entry.Env[config.ConnectionVariable])}.Root()
}

func newEntry(c *config.Config, root string) (e hostconfig.Entry, err error) {
	e.Args = []string{"serve"}
	e.Env = map[string]string{config.ConnectionVariable: root, addressVariable: "", keyVariable: ""}
	e.Defaults, err = carried(c)
	if err != nil {
		return e, err
	}
	e.Command, err = os.Executable()
	return e, err
}

func (s *setup) install(ctx context.Context, d *doctor, c *config.Config, hosts []hostconfig.Host, connection config.Connection) error {
	entry, err := newEntry(c, connection.Root())
	if err != nil {
		return err
	}
	chosen := false
	var skillFolders []string
	for _, h := range hosts {
		if s.printOnly || len(s.hostIDs) == 0 && !s.agreed(ctx, h, connection.Root()) {
			continue
		}
		chosen = true
		if err := s.writeEntry(ctx, c, h, entry, connection); err != nil {
			d.fail(h.ID, err)
			continue
		}
		d.pass(h.ID, "wrote "+h.Path+"; restart "+h.Name)
		if !s.noSkills && h.Skills != "" && !slices.Contains(skillFolders, h.Skills) {
			skillFolders = append(skillFolders, h.Skills)
		}
	}
	for _, folder := range skillFolders {
		installSkills(d, folder)
	}
	if chosen || ctx.Err() != nil {
		return ctx.Err()
	}
	return s.printEntries(hosts, entry)
}

func installSkills(d *doctor, folder string) {
	kept, err := guides.Install(folder)
	if err != nil {
		d.fail("skills", problem.From(err).WithHint("Make %s a folder that you can write to, or give --no-skills.", folder))
		return
	}
	d.pass("skills", "installed in "+folder)
	for _, path := range kept {
		d.warn("skills", path+" is yours, and stays as it is", "To get Sluice's, delete it and run `sluice setup` again.")
	}
}

// agreed asks a person at a terminal about a host that is installed.
func (s *setup) agreed(ctx context.Context, h hostconfig.Host, root string) bool {
	if !h.Installed() {
		return false
	}
	question := "Add Sluice to " + h.Name
	if old, _ := h.Read(); old != nil {
		question = "Update Sluice in " + h.Name
		if other := instanceOf(old); other != "" && other != root {
			question = "Move " + h.Name + " from " + other + " to " + root
		}
	}
	return s.agrees(ctx, question+"?")
}

func (s *setup) printEntries(hosts []hostconfig.Host, entry hostconfig.Entry) error {
	next := "Paste one in"
	for name, value := range entry.Defaults {
		if !printable(name, value) {
			entry.Defaults[name] = "YOUR_" + name
			next = "Paste one in and replace each YOUR_ value"
		}
	}
	for _, h := range hosts {
		text, err := h.Merge(nil, entry)
		if err != nil {
			return err
		}
		printf(s.Stdout, "\n%s, in %s:\n", h.Name, cmp.Or(h.Path, "its settings"))
		printText(s.Stdout, string(text))
	}
	printf(s.Stdout, "\n%s, or let `sluice setup --host %s` write the file.\n", next, hosts[0].ID)
	return nil
}
