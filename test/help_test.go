//go:build linux

package test

import (
	"os/exec"
	"runtime"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/spf13/cobra"
)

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
