package main

import (
	"bufio"
	"os"
	"os/exec"
	"testing"

	"github.com/sluice-mcp/sluice/internal/jsontree"
	"github.com/sluice-mcp/sluice/internal/testkit/mcptest"
)

// serveHTTP starts the binary as a team server at an address such as 127.0.0.1:0. It is killed when the test ends.
func serveHTTP(t testing.TB, env mcptest.Env, address string) (url string, process *exec.Cmd) {
	t.Helper()
	log, logEnd, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	process = command(env, "serve", "http", "--listen", address)
	process.Stderr = logEnd
	if err := process.Start(); err != nil {
		t.Fatal(err)
	}
	_ = logEnd.Close()
	t.Cleanup(func() {
		_ = process.Process.Kill()
		_ = process.Wait()
		_ = log.Close()
	})
	lines, said := bufio.NewScanner(log), ""
	for lines.Scan() {
		if line, _ := jsontree.Parse(lines.Bytes()); line.Get("msg").Str() == "listening" {
			go func() {
				for lines.Scan() { // a full pipe would stop the server
					continue
				}
			}()
			return line.Get("address").Str(), process
		}
		said += lines.Text() + "\n"
	}
	t.Fatalf("the server did not start:\n%s", said)
	return "", nil
}
