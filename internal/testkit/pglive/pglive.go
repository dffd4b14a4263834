// Package pglive gives live tests a real PostgreSQL.
package pglive

import (
	"context"
	"crypto/rand"
	"os"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
)

// Key is a SLUICE_KEY for tests.
const Key = "dGVzdHMgb25seSwgdGVzdHMgb25seSwgdGVzdHMgb24="

func setting(t testing.TB, name string) string {
	t.Helper()
	value := os.Getenv(name)
	if value == "" {
		t.Fatalf("%s is not set; run this with `make live`", name)
	}
	return value
}

// URL makes an empty database on the lab's server, for the length of the test.
func URL(t testing.TB) string {
	t.Helper()
	server, name := setting(t, "N8N_LAB_POSTGRES"), "sluice_"+strings.ToLower(rand.Text())
	Exec(t, server+"/postgres", "CREATE DATABASE "+name)
	t.Cleanup(func() { Exec(t, server+"/postgres", "DROP DATABASE "+name+" WITH (FORCE)") })
	return server + "/" + name
}

// Exec runs a statement in a database.
func Exec(t testing.TB, url, statement string) {
	t.Helper()
	ctx := context.WithoutCancel(t.Context())
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = conn.Close(ctx) }()
	if _, err := conn.Exec(ctx, statement); err != nil {
		t.Fatal(err)
	}
}
