package journal_test

import (
	"os"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/shakedown/shakedown/internal/journal"
)

func TestAJournalOfVersion1OpensWholeAndUndoes(t *testing.T) {
	g := NewWithT(t)
	text, err := os.ReadFile("testdata/journal-v1.json")
	g.Expect(err).NotTo(HaveOccurred())
	entries, err := journal.Decode(string(text))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(journal.Encode(entries)).To(MatchJSON(text))

	node := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"shakedown.test/site": "west"},
			Annotations: map[string]string{"karpenter.sh/do-not-disrupt": "true"}},
		Spec: corev1.NodeSpec{Unschedulable: true, Taints: []corev1.Taint{{Key: "shakedown.test/reserved", Effect: corev1.TaintEffectNoExecute}}},
	}
	for _, entry := range slices.Backward(entries) {
		g.Expect(entry.Change.Revert(node)).To(Equal(entry.Change.Node == "a"), entry.Fault)
	}
	g.Expect(node).To(SatisfyAll(
		HaveField("Labels", map[string]string{"shakedown.test/site": "east"}), HaveField("Annotations", BeEmpty()),
		HaveField("Spec.Taints", BeEmpty()), HaveField("Spec.Unschedulable", false),
	))
}

func TestADamagedJournalIsNeverTakenForAnEmptyOne(t *testing.T) {
	for _, text := range []string{"", "{}", "null", `{"schemaVersion": 1, "entries": [null]}`, `{"schemaVersion": 1, "entries": [{"what"`} {
		NewWithT(t).Expect(journal.Decode(text)).Error().To(MatchError(HavePrefix("it is damaged")), text)
	}
}
