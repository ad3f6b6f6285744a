package main

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/memvouch/memvouch/internal/fault"
)

// argsOfUse checks the arguments of a command with no Args against its Use, such as "get [ID]" or "erase ID...".
func argsOfUse(cmd *cobra.Command, args []string) error {
	names := strings.Fields(cmd.Use)[1:]
	if len(args) < len(names) && !strings.HasPrefix(names[len(args)], "[") {
		return fault.New(fault.Invalid, "%s is missing; run `%s`", strings.TrimSuffix(names[len(args)], "..."), cmd.UseLine())
	}
	if len(args) > len(names) && !strings.Contains(cmd.Use, "...") {
		return fault.New(fault.Invalid, "the argument %q is one too many; run `%s`, with quotes around anything that has spaces", clip(args[len(names)], 40), cmd.UseLine())
	}
	return nil
}

// usageError gives a complaint from the parser a next step.
func usageError(cmd *cobra.Command, err error) error {
	if _, ok := errors.AsType[*pflag.NotExistError](err); ok && strings.Contains(cmd.Use, " ") {
		return fault.New(fault.Invalid, "%w; see `%s --help`, or put -- before text that starts with a dash", err, cmd.CommandPath())
	}
	if fault.CodeOf(err) != fault.Failed && strings.Contains(err.Error(), "; ") {
		return err
	}
	return fault.New(fault.Invalid, "%w; see `%s --help`", err, cmd.CommandPath())
}

func asksForJSON(args []string) bool {
	if end := slices.Index(args, "--"); end >= 0 {
		args = args[:end]
	}
	return slices.Contains(args, "--json") || slices.Contains(args, "--json=true")
}

var flagShape = regexp.MustCompile(`^--?[A-Za-z][A-Za-z0-9_-]*(=|$)`)

// protectText moves arguments that start with a dash and cannot be flags, such as "- buy milk" or "-5", behind a "--".
func protectText(root *cobra.Command, args []string) []string {
	cmd, rest, err := root.Find(args)
	if err != nil || cmd.HasSubCommands() || cmd.DisableFlagParsing {
		return args
	}
	var flags, text []string
	moved := false
	for i := 0; i < len(rest); i++ {
		arg := rest[i]
		flag := flagNamed(cmd, arg)
		switch {
		case arg == "--":
			text, i = append(text, rest[i+1:]...), len(rest)
		case arg == "-" || !strings.HasPrefix(arg, "-"):
			text = append(text, arg)
		case flag == nil && (!flagShape.MatchString(arg) || strings.ContainsFunc(arg, unicode.IsSpace)):
			text, moved = append(text, arg), true
		case flag == nil || flag.NoOptDefVal != "" || strings.Contains(arg, "="):
			flags = append(flags, arg)
		case i+1 == len(rest):
			return args // the parser reports the missing value
		default:
			flags, i = append(flags, arg, rest[i+1]), i+1
		}
	}
	if !moved {
		return args
	}
	return slices.Concat(strings.Fields(cmd.CommandPath())[1:], flags, []string{"--"}, text)
}

func flagNamed(cmd *cobra.Command, arg string) *pflag.Flag {
	name, _, _ := strings.Cut(arg, "=")
	if long, ok := strings.CutPrefix(name, "--"); ok {
		return cmd.Flag(long)
	}
	if len(name) == 2 && name[0] == '-' {
		return cmd.Flags().ShorthandLookup(name[1:])
	}
	return nil
}
