// Package n8nlive helps tests against the real n8n that `make live` starts. Its functions need the build tag live.
//
// It calls n8n's API by itself, so that a test's set-up and checks do not depend on the client under test.
package n8nlive
