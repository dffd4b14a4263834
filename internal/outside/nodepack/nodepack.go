// Package nodepack reads the descriptions in a community node package, which exist only as code.
//
// The code runs in an interpreter that has no file, network or process access. The interpreter cannot
// bound its own memory, so it lives in a child process of this program that ends at a limit.
package nodepack

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime/debug"
	"runtime/metrics"
	"strings"
	"time"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
)

const (
	childFlag = "--describe-node-package"

	// DefaultTimeout is how long a package may take to describe itself.
	DefaultTimeout = 30 * time.Second
	maxMemory      = 512 << 20
	maxResult      = 32 << 20
)

// Package is what a package says of itself. All of it is untrusted.
type Package struct {
	Name        string            `json:"name"`
	Version     string            `json:"version"`
	Author      string            `json:"author,omitzero"`
	Readme      string            `json:"readme,omitzero"`
	Nodes       []Node            `json:"nodes"`
	Credentials []*jsontree.Value `json:"credentials,omitzero"`
}

// Node is one version set of a node, named without its package.
type Node struct {
	Description *jsontree.Value `json:"description"`
	// Declarative nodes have no code: n8n sends their requests.
	Declarative bool `json:"declarative,omitzero"`
	// CORS is set for a webhook that browsers may call.
	CORS bool `json:"cors,omitzero"`
}

// Read describes the package in a tarball that `npm pack` wrote. The program must call ServeChild.
func Read(ctx context.Context, tarball io.Reader, timeout time.Duration) (*Package, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, self, childFlag, timeout.String()) //nolint:gosec // this program itself
	cmd.Stdin = tarball
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	cmd.Env = []string{}
	if err := cmd.Run(); err != nil {
		cause, _, _ := strings.Cut(stderr.String(), "\n")
		return nil, cmp.Or(ctx.Err(), errors.New(cmp.Or(cause, err.Error())))
	}
	var pkg Package
	if err := jsontree.Unmarshal(stdout.Bytes(), &pkg); err != nil {
		return nil, err
	}
	return &pkg, nil
}

// ServeChild does the work and exits if Read started this process. Otherwise it returns at once.
func ServeChild() {
	if len(os.Args) != 3 || os.Args[1] != childFlag {
		return
	}
	timeout, err := time.ParseDuration(os.Args[2])
	exitOn(err)
	go watch(timeout)
	pkg, err := describe(os.Stdin)
	exitOn(err)
	result, err := jsontree.Marshal(pkg)
	exitOn(err)
	_, err = os.Stdout.Write(result)
	exitOn(err)
	os.Exit(0)
}

// watch ends the process at a limit. It runs in the child, so that one whose parent has died ends too.
func watch(timeout time.Duration) {
	debug.SetMemoryLimit(maxMemory / 2) // garbage must not count
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	for deadline := time.Now().Add(timeout); time.Now().Before(deadline); time.Sleep(2 * time.Millisecond) {
		metrics.Read(samples)
		if samples[0].Value.Uint64()-samples[1].Value.Uint64() > maxMemory {
			exitOn(fmt.Errorf("it needs more than %d MB of memory", maxMemory>>20))
		}
	}
	exitOn(fmt.Errorf("it did not finish within %s", timeout))
}

func exitOn(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
