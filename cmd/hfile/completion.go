package main

import (
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

const choicesKey = "hfile_choices"

// choices names the usual values of a flag, for the shell to complete.
func choices(flags *pflag.FlagSet, name string, values ...string) {
	flags.Lookup(name).Annotations = map[string][]string{choicesKey: values}
}

// registerFlagChoices completes the values of the subcommands' flags, if args are a shell's request for completions.
// It does nothing otherwise, since cobra keeps what is registered, with its commands, in a global table.
func registerFlagChoices(root *cobra.Command, args []string) {
	if len(args) == 0 || args[0] != cobra.ShellCompRequestCmd && args[0] != cobra.ShellCompNoDescRequestCmd {
		return
	}
	for _, subcommand := range root.Commands() {
		subcommand.Flags().VisitAll(func(f *pflag.Flag) {
			if values := f.Annotations[choicesKey]; values != nil {
				_ = subcommand.RegisterFlagCompletionFunc(f.Name, completeWith(values)) // the flag exists, and is new
			}
		})
	}
}

// addCompletion adds the subcommand "completion".
func addCompletion(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	completion, _, _ := root.Find([]string{"completion"})
	completion.Example = "  hfile completion bash > hfile.bash"
	completion.RunE = func(*cobra.Command, []string) error {
		return usagef("name the shell: bash, fish, powershell or zsh")
	}
}

// completeWith also completes the last item of a list. Shells drop what does not start as the user's text
// does, so the answer is in the letter case that was typed.
func completeWith(values []string) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, typed string) (matches []cobra.Completion, _ cobra.ShellCompDirective) {
		item := typed[strings.LastIndex(typed, ",")+1:]
		for _, value := range values {
			if item != strings.ToUpper(item) && item == strings.ToLower(item) {
				value = strings.ToLower(value)
			}
			if len(item) <= len(value) && strings.EqualFold(value[:len(item)], item) {
				matches = append(matches, typed+value[len(item):])
			}
		}
		return matches, cobra.ShellCompDirectiveNoFileComp
	}
}
