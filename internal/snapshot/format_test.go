package snapshot

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	kubeyaml "sigs.k8s.io/yaml"
)

func TestTheFirstFormatStillReads(t *testing.T) {
	g, text := NewWithT(t), sample(t, "snapshot-v1.json")
	s := mustRead(t, text)
	g.Expect(s.TakenAt).To(Equal(time.Date(2026, 3, 1, 10, 4, 0, 0, time.UTC)))
	g.Expect(s.Version).To(Equal("v1.30.5-eks-ce1d5eb"))
	g.Expect(s.Listed).To(HaveLen(18))
	g.Expect(s.Denied).To(Equal([]string{"CSIDriver"}))
	g.Expect(s.Ignored).To(Equal([]string{"Event"}))
	g.Expect(s.Flags[controllerManager]).To(Equal(map[string]string{"node-monitor-grace-period": "20s"}))
	g.Expect(s.Autoscaler).To(Equal("karpenter"))
	g.Expect(s.Pods).To(ConsistOf(HaveField("Spec.NodeName", "worker-1")))
	g.Expect(s.Budgets).To(ConsistOf(HaveField("Spec.MinAvailable.StrVal", "50%")))
	g.Expect(mustRead(t, written(t, s))).To(Equal(s))

	asYAML, err := kubeyaml.JSONToYAML([]byte(text))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(mustRead(t, string(asYAML))).To(Equal(s))

	mended := mustRead(t, text+`{"apiVersion": "storage.k8s.io/v1", "kind": "CSIDriverList", "items": []}`)
	g.Expect(mended.Denied).To(BeEmpty())
	g.Expect(mended.Has("CSIDriver")).To(BeTrue())
}

func TestADestinationGetsAWholeSnapshotOrStaysAsItWas(t *testing.T) {
	g, s := NewWithT(t), mustRead(t, nodeYAML)
	folder := folderWith(t, map[string]string{"old.json": "old"})
	old, link := filepath.Join(folder, "old.json"), filepath.Join(folder, "link.json")
	g.Expect(os.Chmod(old, 0o600)).To(Succeed())
	g.Expect(os.Symlink(old, link)).To(Succeed())

	abandoned, err := Reserve(link)
	g.Expect(err).NotTo(HaveOccurred())
	abandoned.Close()
	g.Expect(os.ReadFile(old)).To(BeEquivalentTo("old"))

	for _, name := range []string{link, filepath.Join(folder, "new.json.gz"), os.DevNull} {
		destination, err := Reserve(name)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(destination.IsStream()).To(Equal(name == os.DevNull))
		g.Expect(destination.Store(s)).To(Succeed())
		destination.Close()
	}
	g.Expect(os.ReadFile(old)).To(BeEquivalentTo(written(t, s)))
	g.Expect(os.Stat(old)).To(HaveField("Mode()", os.FileMode(0o600)))
	g.Expect(os.ReadFile(filepath.Join(folder, "new.json.gz"))).To(BeEquivalentTo(gzipped(written(t, s))))
	g.Expect(os.ReadDir(folder)).To(HaveLen(3))
}
