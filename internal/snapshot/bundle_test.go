package snapshot

import (
	"archive/tar"
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func archiveOf(t *testing.T, files map[string]string) string {
	t.Helper()
	var archive bytes.Buffer
	g, writer := NewWithT(t), tar.NewWriter(&archive)
	g.Expect(writer.AddFS(os.DirFS(folderWith(t, files)))).To(Succeed())
	g.Expect(writer.Close()).To(Succeed())
	return archive.String()
}

// readBundle reads files as a folder, a tar and a tar.gz, which must agree in all but the paths in Skipped.
func readBundle(t *testing.T, files map[string]string) *Snapshot {
	t.Helper()
	g, archive := NewWithT(t), archiveOf(t, files)
	s, err := Read(t.Context(), []string{folderWith(t, files)}, nil)
	g.Expect(err).NotTo(HaveOccurred())
	for _, text := range []string{archive, gzipped(archive)} {
		packed := mustRead(t, text)
		g.Expect(packed.Skipped).To(HaveLen(len(s.Skipped)))
		packed.Skipped = s.Skipped
		g.Expect(packed).To(Equal(s))
	}
	return s
}

func podJSON(name string) string {
	return fmt.Sprintf(`{"apiVersion": "v1", "kind": "Pod", "metadata": {"namespace": "shop", "name": %q}}`, name)
}

func troubleshootBundle() map[string]string {
	return map[string]string{
		"b/cluster-info/cluster_version.json":                    `{"info": {"gitVersion": "v1.31.2"}, "string": "v1.31.2"}`,
		"b/cluster-resources/nodes.json":                         `{"kind": "NodeList", "apiVersion": "v1", "items": [` + nodeJSON + `]}`,
		"b/cluster-resources/pods/shop.json":                     `{"kind": "PodList", "apiVersion": "v1", "items": [` + podJSON("web") + `]}`,
		"b/cluster-resources/pod-disruption-budgets/a.json":      `{"kind": "PodDisruptionBudgetList", "apiVersion": "policy/v1", "items": []}`,
		"b/cluster-resources/pod-disruption-budgets-errors.json": `{"shop": "forbidden"}`,
		"b/cluster-resources/pods-errors.json":                   "null",
		"b/cluster-resources/groups.json":                        `[{"name": "apps"}]`,
		"b/cluster-resources/pods/._shop.json":                   "\x00",
		"b/cluster-resources/pods/logs/shop/web/app.json":        "{",
		"b/host/etc/kubernetes/manifests/etcd.yaml":              podJSON("a-manifest"),
	}
}

func TestATroubleshootBundleGivesOnlyTheClustersObjects(t *testing.T) {
	g, s := NewWithT(t), readBundle(t, troubleshootBundle())
	g.Expect(names(s.Pods)).To(Equal([]string{"shop/web"}))
	g.Expect(s.Version).To(Equal("v1.31.2"))
	g.Expect(s.Listed).To(Equal([]string{"Node", "Pod"}))
	g.Expect(s.Denied).To(And(ContainElements("PodDisruptionBudget", "CSINode", "RuntimeClass"), HaveLen(len(kinds)-2)))
	g.Expect(s.Skipped).To(Equal([]string{"b: files of the support bundle that hold logs or other kinds (4)"}))
	for _, name := range troubleshootKinds {
		g.Expect(kinds).To(ContainElement(Satisfy(func(k *kind) bool { return k.name == name })), name)
	}
}

func TestAListThatFailedIsDeniedHoweverTheBundleSaysSo(t *testing.T) {
	files := troubleshootBundle()
	delete(files, "b/cluster-resources/pod-disruption-budgets-errors.json")
	g := NewWithT(t)
	g.Expect(readBundle(t, files).Listed).To(ContainElement("PodDisruptionBudget"))

	files["b/cluster-resources/pod-disruption-budgets-info.json"] = `{"shop": "forbidden"}`
	files["b/cluster-resources/pvs.json"] = ""
	g.Expect(readBundle(t, files).Denied).To(ContainElements("PodDisruptionBudget", "PersistentVolume"))
}

func TestAMustGatherSaysThatItLacksNamespaces(t *testing.T) {
	g, s := NewWithT(t), readBundle(t, map[string]string{
		"image/cluster-scoped-resources/core/nodes/n1.yaml":      "---\n" + nodeYAML,
		"image/namespaces/shop/shop.yaml":                        "{apiVersion: v1, kind: Namespace, metadata: {name: shop}}",
		"image/namespaces/shop/core/pods.yaml":                   "apiVersion: v1\nitems:\n- " + podJSON("listed") + "\nkind: PodList",
		"image/namespaces/shop/pods/alone/alone.yaml":            podJSON("alone"),
		"image/namespaces/shop/policy/poddisruptionbudgets.yaml": "apiVersion: policy/v1\nitems: null\nkind: PodDisruptionBudgetList",
		"image/web_hooks/mutatingwebhookconfigurations.yaml": "{apiVersion: admissionregistration.k8s.io/v1, " +
			"kind: MutatingWebhookConfigurationList, items: []}",
		"image/namespaces/shop/core/secrets.yaml": "{",
		"image/etcd_info/member_list.json":        "[1]",
	})
	g.Expect(names(s.Pods)).To(Equal([]string{"shop/alone", "shop/listed"}))
	g.Expect(s.Listed).To(Equal([]string{"MutatingWebhookConfiguration", "Namespace", "Node", "Pod", "PodDisruptionBudget"}))
	g.Expect(s.OnlySomeNamespaces).To(BeTrue())
	g.Expect(s.Skipped).To(HaveExactElements(HaveSuffix("(2)"), HavePrefix("image: the namespaces that must-gather did not inspect")))
}

func TestABrokenBundleIsRefused(t *testing.T) {
	g, files := NewWithT(t), troubleshootBundle()
	whole := archiveOf(t, files)
	packed := gzipped(whole)
	for length := 0; length < len(packed); length += 7 {
		g.Expect(readText(t, packed[:length])).Error().To(HaveOccurred(), "cut at %d", length)
	}
	g.Expect(readText(t, packed[:len(packed)-1])).Error().To(MatchError(ContainSubstring("cut short")))
	start, _, _ := strings.Cut(whole, `"PodList"`)
	g.Expect(readText(t, start)).Error().To(MatchError(HaveSuffix("shop.json: the archive ends in the middle: it is cut short")))
	g.Expect(readText(t, archiveOf(t, map[string]string{"nodes.yaml": nodeYAML}))).Error().To(MatchError(errNoBundle))

	files["b/cluster-resources/pods/shop.json"] = `{"items": [`
	const want = "b/cluster-resources/pods/shop.json: line 1: the JSON ends in the middle"
	g.Expect(readText(t, archiveOf(t, files))).Error().To(MatchError(ContainSubstring(want)))
	g.Expect(Read(t.Context(), []string{folderWith(t, files)}, nil)).Error().To(MatchError(ContainSubstring(want)))
}

func TestALinkInABundleIsNamedAndNotFollowed(t *testing.T) {
	g, folder := NewWithT(t), folderWith(t, troubleshootBundle())
	g.Expect(os.Symlink("shop.json", filepath.Join(folder, "b/cluster-resources/pods/other.json"))).To(Succeed())
	g.Expect(Read(t.Context(), []string{folder}, nil)).To(HaveField("Skipped", ContainElement("b/cluster-resources/pods/other.json: it is not a regular file")))
}
