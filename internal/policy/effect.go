// Package policy decides whether something may happen: allow, ask a person, or deny.
package policy

import "fmt"

// Effect is what a call would really do. The zero value is invalid, so that none is left unstated.
type Effect int

// The effects, mildest first.
const (
	Read Effect = iota + 1
	Draft
	Live
	Run
	Destroy
)

func (e Effect) String() string {
	return [...]string{"invalid", "read", "draft", "live", "run", "destroy"}[e]
}

// Mode is the operator's choice of how much an agent may do.
type Mode string

// The modes.
const (
	ReadOnly Mode = "read-only"
	Build    Mode = "build"
)

// ParseMode reads a mode's name; "" is Build.
func ParseMode(name string) (Mode, error) {
	switch mode := Mode(name); mode {
	case "":
		return Build, nil
	case ReadOnly, Build:
		return mode, nil
	}
	return "", fmt.Errorf("the mode is %q; it must be %s or %s", name, ReadOnly, Build)
}

// Verdict is an answer of the policy.
type Verdict string

// The verdicts.
const (
	Allow Verdict = "allow"
	Ask   Verdict = "ask"
	Deny  Verdict = "deny"
)

// Verdict is what the mode says of an effect.
func (m Mode) Verdict(effect Effect) Verdict {
	switch {
	case effect == Read, m == Build && effect == Draft:
		return Allow
	case m == Build && effect > Draft:
		return Ask
	default:
		return Deny
	}
}
