package kind

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/shakedown/shakedown/clusters"
	"github.com/shakedown/shakedown/internal/host/process"
	"github.com/shakedown/shakedown/reports"
)

var components = []clusters.Component{clusters.Etcd, clusters.APIServer, clusters.ControllerManager, clusters.Scheduler}

// These run in the control-plane node, with a component as $0. The kubelet would start
// a killed one again at once, so its manifest is put aside until it is wanted back.
const (
	killComponent = `
process=$(pidof -s "$0") || exit 0
mv "/etc/kubernetes/manifests/$0.yaml" /kind/
kill -KILL "$process" || true
while pidof "$0" >/dev/null; do sleep 0.05; done`

	freezeComponent = `kill -STOP "$(pidof -s "$0")"`

	resumeComponent = `
[ ! -e "/kind/$0.yaml" ] || mv "/kind/$0.yaml" /etc/kubernetes/manifests/
until process=$(pidof -s "$0"); do sleep 0.05; done
kill -CONT "$process"`

	describeComponent = `process=$(pidof -s "$0") || exit 0; cat "/proc/$process/status"`
)

// Halt kills or freezes a component's process.
func (c *Cluster) Halt(ctx context.Context, component clusters.Component, how reports.Outage) error {
	script := freezeComponent
	if how == reports.Kill {
		script = killComponent
		c.killed[component] = true
		c.watchComponents()
	}
	_, err := c.onComponent(ctx, component, script)
	return err
}

// Resume thaws a component, or has the kubelet start it again.
func (c *Cluster) Resume(ctx context.Context, component clusters.Component) error {
	_, err := c.onComponent(ctx, component, resumeComponent)
	if err == nil && c.killed[component] {
		delete(c.killed, component)
		c.watchComponents()
	}
	return err
}

// Running reports whether a component has a process that is not frozen.
func (c *Cluster) Running(ctx context.Context, component clusters.Component) (bool, error) {
	status, err := c.onComponent(ctx, component, describeComponent)
	return process.Runs(status), err
}

func (c *Cluster) onComponent(ctx context.Context, component clusters.Component, script string) ([]byte, error) {
	if !slices.Contains(components, component) {
		return nil, fmt.Errorf("the cluster has no component %q", component)
	}
	ctx, cancel := context.WithTimeout(ctx, settleLimit)
	defer cancel()
	return c.engine.Run(ctx, "exec", c.nodes[0], "sh", "-ec", script, string(component))
}

// awaitDeath prints the first of its arguments whose process has gone, and then its log.
// A component counts as started once it has logged. The script ends when its input closes.
const awaitDeath = `
declare -A pid
until read -rt 0.5; (($? == 1)); do
	for component; do
		logs=(/var/log/pods/kube-system_*/"$component"/*.log)
		[[ -s ${logs[-1]} ]] || continue
		: "${pid[$component]:=$(pidof -s "$component")}"
		if [[ ! -d /proc/${pid[$component]:-none} ]]; then
			echo "$component"
			exec cut -d' ' -f4- "${logs[-1]}"
		fi
	done
done`

// watchComponents ends the cluster's life when a component that we have not killed dies, or its node does.
// It replaces the watch before it.
func (c *Cluster) watchComponents() {
	c.stopWatching()
	var ctx context.Context
	ctx, c.stopWatching = context.WithCancel(c.life)
	args := []string{"exec", "--interactive", c.nodes[0], "bash", "-c", awaitDeath, "bash"}
	for _, component := range components {
		if !c.killed[component] {
			args = append(args, string(component))
		}
	}
	go func() {
		if death := c.awaitDeath(ctx, args); ctx.Err() == nil {
			c.end(death)
		}
	}()
}

func (c *Cluster) awaitDeath(ctx context.Context, args []string) error {
	command := c.engine.Command(ctx, args...)
	if _, err := command.StdinPipe(); err != nil {
		return err
	}
	output, _ := command.Output()
	if component, log, died := bytes.Cut(output, []byte("\n")); died {
		return process.WithLog(fmt.Sprintf("%s died", component), log)
	}
	console, _ := c.engine.Run(ctx, "logs", c.nodes[0])
	return process.WithLog(c.nodes[0]+" died", console)
}
