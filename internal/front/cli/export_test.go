package cli

// RootCommand lets tests read the tree of commands.
var RootCommand = rootCommand

// Printf, Markdownf and Complain are how every command prints.
var (
	Printf    = printf
	Markdownf = markdownf
	Complain  = Process.complain
)
