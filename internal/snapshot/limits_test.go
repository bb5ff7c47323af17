package snapshot

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	kubeyaml "sigs.k8s.io/yaml"

	"github.com/shakedown/shakedown/internal/testsupport/tier"

	"github.com/shakedown/shakedown/internal/snapshot/decode"
)

func TestInputPastALimitIsRefused(t *testing.T) {
	tier.Integration(t)
	var nodes strings.Builder
	for i := range maxNodes + 1 {
		fmt.Fprintf(&nodes, `{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "n%d"}}`+"\n", i)
	}
	for name, c := range map[string]struct {
		text string
		want error
	}{
		"nodes":         {nodes.String(), errTooManyNodes},
		"many parts":    {`{"apiVersion": "v1", "kind": "Pod", "spec": {"containers": [` + strings.Repeat("{},", maxParts) + "{}]}}", errTooManyParts},
		"a vast number": {`{"apiVersion": "v1", "kind": "Node", "status": {"capacity": {"cpu": 1e999999999}}}`, errVastQuantity},
		"a long number": {nodeYAML + "status: {capacity: {cpu: " + strings.Repeat("7", 1<<20) + "Ki}}", errVastQuantity},
	} {
		t.Run(name, func(t *testing.T) { NewWithT(t).Expect(readText(t, c.text)).Error().To(MatchError(c.want)) })
	}
}

// To reach these limits by reading would take minutes, so each counter starts at its limit.
func TestTheLargestLimitsHold(t *testing.T) {
	tier.Integration(t)
	g := NewWithT(t)
	c := newCollection()
	c.count = maxObjects
	g.Expect(c.readStream(t.Context(), strings.NewReader(nodeJSON))).To(MatchError(errTooManyObjects))

	c = newCollection()
	c.objects[podKind] = map[types.NamespacedName]Object{}
	for i := range maxPods - 1 {
		c.objects[podKind][types.NamespacedName{Name: fmt.Sprint(i)}] = (*corev1.Pod)(nil)
	}
	g.Expect(c.add(podKind, "v1", []byte(`{"metadata": {"name": "a"}}`))).To(Succeed())
	g.Expect(c.add(podKind, "v1", []byte(`{"metadata": {"name": "b"}}`))).To(MatchError(errTooManyPods))

	d := &document{into: newCollection(), heldBytes: maxHeldBytes}
	g.Expect(d.AddItem(decode.Value{JSON: []byte("{}")})).To(MatchError(errHeldTooMuch))

	sparse := filepath.Join(folderWith(t, map[string]string{"a.yaml": ""}), "a.yaml")
	g.Expect(os.Truncate(sparse, decode.MaxFileBytes+1)).To(Succeed())
	g.Expect(Read(t.Context(), []string{sparse}, nil)).Error().To(MatchError(decode.ErrFileTooLarge))
}

// largeList is kubectl's output for a node and many pods, each with the bulk of a real one.
func largeList(tb testing.TB, format string, pods int) string {
	tb.Helper()
	g := NewWithT(tb)
	var pod corev1.Pod
	g.Expect(kubeyaml.Unmarshal(keptItems(tb)[2], &pod)).To(Succeed())
	pod.Name = "NAME"
	for i := range 60 {
		setting := corev1.EnvVar{Name: fmt.Sprint("SETTING_", i), Value: "https://service.example.org/a/path"}
		pod.Spec.Containers[0].Env = append(pod.Spec.Containers[0].Env, setting)
	}
	head, tail := "apiVersion: v1\nitems:\n- "+nodeJSON+"\n", "kind: List\n"
	item, err := kubeyaml.Marshal([]corev1.Pod{pod})
	if format == "JSON" {
		head, tail = `{"apiVersion": "v1", "items": [`+nodeJSON, `], "kind": "List"}`
		item, err = json.MarshalIndent(pod, "        ", "    ")
		item = append([]byte(",\n"), item...)
	}
	g.Expect(err).NotTo(HaveOccurred())
	var list strings.Builder
	list.WriteString(head)
	for i := range pods {
		list.WriteString(strings.Replace(string(item), "NAME", fmt.Sprint("pod-", i), 1))
	}
	return list.String() + tail
}

func BenchmarkRead15000Pods(b *testing.B) {
	for _, format := range []string{"YAML", "JSON"} {
		b.Run(format, func(b *testing.B) {
			g, text := NewWithT(b), largeList(b, format, 15_000)
			b.SetBytes(int64(len(text)))
			var s *Snapshot
			before := liveBytes()
			for b.Loop() {
				var err error
				s, err = Read(b.Context(), []string{"-"}, strings.NewReader(text))
				g.Expect(err).NotTo(HaveOccurred())
			}
			b.ReportMetric((liveBytes()-before)/1e6, "MB-kept")
			b.ReportMetric(float64(len(text))/1e6, "MB-read")
			g.Expect(s.Pods).To(HaveLen(15_000))
			runtime.KeepAlive(text)
		})
	}
}

func liveBytes() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}
