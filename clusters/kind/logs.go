package kind

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/shakedown/shakedown/internal/binaries"
	"github.com/shakedown/shakedown/internal/child"
)

var components = []string{"etcd", binaries.APIServer, binaries.ControllerManager, binaries.Scheduler}

// awaitDeath prints the first of its arguments whose process has gone, and then its log.
// A component counts as started once it has logged. The script ends when its input closes.
const awaitDeath = `
declare -A pid
until read -rt 0.5; (($? == 1)); do
	for component; do
		logs=(/var/log/pods/kube-system_*/"$component"/*.log)
		[[ -s ${logs[0]} ]] || continue
		: "${pid[$component]:=$(pidof -s "$component")}"
		if [[ ! -d /proc/${pid[$component]:-none} ]]; then
			echo "$component"
			exec cut -d' ' -f4- "${logs[0]}"
		fi
	done
done`

// watchComponents ends the cluster's life when a control-plane component or its node dies.
func (c *Cluster) watchComponents(ctx context.Context) {
	command := c.engine.Command(ctx, append([]string{"exec", "--interactive", c.nodes[0], "bash", "-c", awaitDeath, "bash"}, components...)...)
	if _, err := command.StdinPipe(); err != nil {
		c.end(err)
		return
	}
	output, _ := command.Output()
	if ctx.Err() != nil {
		return
	}
	if component, log, died := bytes.Cut(output, []byte("\n")); died {
		c.end(child.WithLog(fmt.Sprintf("%s died", component), log))
		return
	}
	console, _ := c.engine.Run(ctx, "logs", c.nodes[0])
	c.end(child.WithLog(c.nodes[0]+" died", console))
}

// saveLogs keeps what it can get, since nodes may be gone. kind's own collection is
// not used: it saves the containers' environment, which can hold a proxy's password.
func (c *Cluster) saveLogs(ctx context.Context) {
	if c.logs == "" || os.MkdirAll(c.logs, 0o755) != nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 30*time.Second)
	defer cancel()
	var saving sync.WaitGroup
	defer saving.Wait()
	save := func(name, node, script string) {
		saving.Go(func() {
			if log, _ := c.engine.Run(ctx, "exec", node, "sh", "-c", script); len(log) > 0 {
				_ = os.WriteFile(filepath.Join(c.logs, name+".log"), log, 0o644)
			}
		})
	}
	for _, component := range append([]string{"coredns"}, components...) {
		save(component, c.nodes[0], "cat /var/log/pods/kube-system_*/"+component+"/*.log")
	}
	for _, node := range c.nodes {
		save(node, node, "journalctl --no-pager --output short-iso-precise --unit kubelet --unit containerd")
	}
}
