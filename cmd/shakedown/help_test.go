//go:build linux

package main

import (
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/spf13/cobra"
)

func commandsOf(command *cobra.Command) []*cobra.Command {
	all := []*cobra.Command{command}
	for _, below := range command.Commands() {
		if command.Name() != "completion" { // cobra's own, with their own instructions
			all = append(all, commandsOf(below)...)
		}
	}
	return all
}

// parses checks that a line of a help or a page names a real command, with flags and arguments that it takes.
func parses(g Gomega, line string) {
	words := strings.Fields(line)
	end := slices.IndexFunc(words, func(word string) bool { return strings.ContainsAny(word[:1], "#|>&[") })
	if end < 0 {
		end = len(words)
	}
	command, rest, err := rootCommand(new(int)).Find(words[1:end])
	g.Expect(err).NotTo(HaveOccurred(), line)
	g.Expect(command.ParseFlags(rest)).To(Succeed(), line)
	g.Expect(command.ValidateArgs(command.Flags().Args())).To(Succeed(), line)
}

func TestEveryHelpHasExamplesThatParse(t *testing.T) {
	g := NewWithT(t)
	for _, command := range commandsOf(rootCommand(new(int))) {
		g.Expect(command.Example).To(ContainSubstring(command.CommandPath()), command.CommandPath())
		for line := range strings.Lines(command.Example) {
			if strings.HasPrefix(line, "  shakedown ") {
				parses(g, line)
			}
		}
	}
}

func TestTheVersionIsTheSameBothWays(t *testing.T) {
	i := prepare(t, "version").start().exits(0)
	i.Expect(i.stdout()).To(MatchRegexp(`^shakedown \S+ \(go.*, linux/%s\)\n$`, runtime.GOARCH))
	i.Expect(prepare(t, "--version").start().exits(0).stdout()).To(Equal(i.stdout()))
}

func TestAShellCompletesCommandsAndValues(t *testing.T) {
	script := prepare(t, "completion", "bash").start().exits(0)
	script.Expect(exec.CommandContext(t.Context(), "bash", "-n", "-c", script.stdout()).Run()).To(Succeed())

	// The script asks the program, through this hidden command.
	for line, want := range map[string]string{
		"rehe":                         "rehearse\t",
		"run --cluster ":               "embedded\nkind\nexisting\n",
		"run --focus ":                 "\nnetwork/host-port\ta host port",
		"rehearse upgrade --strategy ": "in-place\nsurge\n",
		"snapshot --kubeconfig config --context ": "production\nstaging\n",
	} {
		i := prepare(t, append([]string{cobra.ShellCompRequestCmd}, strings.Split(line, " ")...)...).withFile("config", twoContexts).start().exits(0)
		i.Expect(i.stdout()).To(ContainSubstring(want))
	}
}

const twoContexts = "{apiVersion: v1, kind: Config, contexts: [{name: staging, context: {}}, {name: production, context: {}}]}"
