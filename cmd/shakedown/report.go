package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/shakedown/shakedown/internal/runner"
)

func reportCommand(exitCode *int) *cobra.Command {
	var options runner.RejudgeOptions
	command := &cobra.Command{
		Use:   "report DIR",
		Short: "Judge a saved run or rehearsal again, with no cluster",
		Long: `Judge a saved run or rehearsal again, with no cluster. A run's history is held against the
invariants and the SLO limits, and a rehearsal's findings against the waivers that hold today.
DIR stays as it is. The exit codes are those of "shakedown run".`,
		Example: `  shakedown report artifacts --config limits.yaml
  shakedown report artifacts --config waivers.yaml --out judged`,
		Args: func(command *cobra.Command, args []string) error {
			if len(args) == 0 {
				return withHelpHint(command, errors.New("name the folder that a run wrote to"))
			}
			return noArguments(command, args[1:])
		},
		RunE: func(command *cobra.Command, args []string) (err error) {
			options.Folder = args[0]
			*exitCode, err = runner.Rejudge(options, command.OutOrStdout())
			return err
		},
	}
	command.Flags().StringVar(&options.Config, "config", "", "a YAML `file` with SLO limits or waivers (default: those in the report)")
	command.Flags().StringVar(&options.Out, "out", "", "another `folder`, to write the new report to")
	return command
}
