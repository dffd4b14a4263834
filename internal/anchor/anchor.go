// Package anchor signs checkpoints of the audit trail, and checks a trail against them.
package anchor
