package kind

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/shakedown/shakedown/clusters"
)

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
	for _, component := range append([]clusters.Component{"coredns"}, components...) {
		save(string(component), c.nodes[0], fmt.Sprintf("cat /var/log/pods/kube-system_*/%s/*.log", component))
	}
	for _, node := range c.nodes {
		save(node, node, "journalctl --no-pager --output short-iso-precise --unit kubelet --unit containerd")
	}
}
