package framework

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	ctrlclient "sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/shakedown/shakedown/reports"
)

// saveEvidence writes what is needed to debug a spec, as far as the cluster still answers,
// and returns the folder, relative to the report.
func (f *Fixture) saveEvidence(ctx context.Context, history reports.History) string {
	relative := filepath.Join("logs", "specs", f.spec.ID)
	folder := filepath.Join(f.worker.plan.Out, relative)
	if f.worker.plan.Out == "" || f.Namespace == "" || os.MkdirAll(folder, 0o755) != nil {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	for name, content := range map[string][]byte{
		"events.txt": timeline(history),
		"pods.yaml":  f.dump(ctx, &corev1.PodList{}),
		"nodes.yaml": f.dump(ctx, &corev1.NodeList{}),
	} {
		if os.WriteFile(filepath.Join(folder, name), content, 0o644) != nil {
			return ""
		}
	}
	return relative
}

func timeline(history reports.History) []byte {
	var text []byte
	for _, entry := range history {
		switch {
		case entry.Step != "":
			text = fmt.Appendf(text, "%8.3f  step   %s\n", entry.At, entry.Step)
		case entry.Fault != nil:
			text = fmt.Appendf(text, "%8.3f  fault  %s: %s\n", entry.At, entry.Fault.Stage, entry.Fault.Name)
		case entry.Call != nil:
			call := entry.Call
			text = fmt.Appendf(text, "%8.3f  call   %s to %s: %s %s: %d %q\n",
				entry.At, call.Caller, call.Service, call.Method, call.Object, call.Status, call.Fault+call.Trouble)
		case entry.Event != nil:
			text = fmt.Appendf(text, "%8.3f  event  %s %s: %q\n", entry.At, entry.Event.Object, entry.Event.Reason, entry.Event.Message)
		}
	}
	return text
}

func (f *Fixture) dump(ctx context.Context, list ctrlclient.ObjectList) []byte {
	if err := f.api().List(ctx, list, ctrlclient.InNamespace(f.Namespace)); err != nil {
		return fmt.Appendf(nil, "# not available: %q\n", err)
	}
	recorded := f.assigned.scope.Nodes
	if nodes, ok := list.(*corev1.NodeList); ok && recorded != nil {
		nodes.Items = slices.DeleteFunc(nodes.Items, func(node corev1.Node) bool { return !slices.Contains(recorded, node.Name) })
	}
	_ = meta.EachListItem(list, func(item runtime.Object) error {
		if object, ok := item.(ctrlclient.Object); ok {
			object.SetManagedFields(nil)
		}
		return nil
	})
	text, _ := yaml.Marshal(list)
	return text
}
