package pglive

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Cluster is a PostgreSQL server of one test's own, with the default durability.
type Cluster struct {
	// URL names its empty database.
	URL string

	t                     testing.TB
	programs, data, flags string
}

// NewCluster starts a server that is removed with the test.
func NewCluster(t testing.TB) *Cluster {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	_ = listener.Close() // it only found a free port
	c := &Cluster{
		URL: fmt.Sprintf("postgres://postgres@%s/postgres?sslmode=disable", listener.Addr()), t: t,
		programs: setting(t, "N8N_LAB_POSTGRES_BIN"), flags: "-h 127.0.0.1 -k '' -p " + port,
		// The test's own folder is closed to the account that runs the server.
		data: filepath.Join(os.TempDir(), fmt.Sprint("sluice-postgres-", os.Getpid(), "-", port)),
	}
	t.Cleanup(func() {
		if _, err := os.Stat(filepath.Join(c.data, "postmaster.pid")); err == nil {
			c.Crash()
		}
		_ = os.RemoveAll(c.data) // a temporary folder
	})
	c.run("initdb", "-A", "trust", "-U", "postgres", "-E", "UTF8", "--no-sync")
	c.Start()
	return c
}

// Start returns when the server answers.
func (c *Cluster) Start() {
	c.run("pg_ctl", "-w", "-l", filepath.Join(c.data, "log"), "-o", c.flags, "start")
}

// Crash stops the server without a checkpoint or a farewell to its clients.
func (c *Cluster) Crash() { c.run("pg_ctl", "-w", "-m", "immediate", "stop") }

func (c *Cluster) run(program string, args ...string) {
	c.t.Helper()
	line := append([]string{filepath.Join(c.programs, program), "-D", c.data}, args...)
	if os.Geteuid() == 0 { // PostgreSQL refuses to run as root
		line = append([]string{"runuser", "-u", "nobody", "--"}, line...)
	}
	cmd := exec.CommandContext(context.WithoutCancel(c.t.Context()), line[0], line[1:]...)
	cmd.Dir = os.TempDir()
	if out, err := cmd.CombinedOutput(); err != nil {
		c.t.Fatalf("%s: %v\n%s", program, err, out)
	}
}
