//go:build linux

package test

import (
	"bytes"
	"io"
	"net/http"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/shakedown/shakedown/clusters/embedded"
	"github.com/shakedown/shakedown/internal/kube/objects"
	"github.com/shakedown/shakedown/reports"
)

func TestExistingTakesTroubleForNoSkip(t *testing.T) {
	t.Parallel()
	s := simulatedSite(t, embedded.Options{})
	s.gate.intercept(func(w http.ResponseWriter, r *http.Request, onward http.Handler) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		if r.Method == http.MethodPost && bytes.Contains(body, []byte("unauthorized")) {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		onward.ServeHTTP(w, r)
	})

	// The class binds at once, and its only volume is in a zone that has no node.
	s.provision(t.TempDir(), corev1.LabelTopologyZone)
	class := storagev1.StorageClass{ObjectMeta: metav1.ObjectMeta{Name: zonalClass}, Provisioner: provisioner}
	s.Expect(s.api.Delete(s.ctx, class.DeepCopy())).To(Succeed())
	s.create(&class)
	far := volumeFor(corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{UID: "far"}}, corev1.LabelTopologyZone, "nowhere")
	far.Spec.ClaimRef, far.Spec.AccessModes = nil, []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}
	far.Spec.Capacity = corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}
	s.create(far)

	i := s.run("--storage-class", zonalClass, "--focus", only([]string{"lifecycle/rejected-requests", "volume/missing-claim"})).start().exits(3)
	s.Expect(i.report().Specs).To(HaveEach(HaveField("Verdict", reports.Inconclusive)))
	s.Expect(i.spec("lifecycle/rejected-requests").Reason).To(ContainSubstring("it got 401"))
	s.Expect(i.spec("volume/missing-claim").Reason).To(ContainSubstring("can reach it"))
}

func TestExistingNamesTheNodesThatAreDown(t *testing.T) {
	t.Parallel()
	s := simulatedSite(t, embedded.Options{})
	lose := func(node string) {
		const notReady = `{"status": {"conditions": [{"type": "Ready", "status": "False"}]}}`
		s.Expect(s.simulated.PowerOff(s.ctx, node)).To(Succeed())
		s.Expect(s.client.CoreV1().Nodes().Patch(s.ctx, node, types.StrategicMergePatchType, []byte(notReady), metav1.PatchOptions{}, "status")).
			Error().To(Succeed())
	}
	windows, late, scaledDown, booting := s.workers[3], s.workers[2], "control-plane-2", "control-plane-1"
	s.edit(windows, func(node *corev1.Node) { node.Labels[corev1.LabelOSStable] = string(corev1.Windows) })
	lose(windows)
	lose(booting)
	s.once(`^POST /api/v1/namespaces `, func() {
		s.Expect(s.simulated.PowerOn(s.ctx, booting)).To(Succeed())
		s.Eventually(s.node).WithArguments(booting).Should(Satisfy(objects.NodeReady))
		lose(late)
		s.edit(scaledDown, func(node *corev1.Node) {
			node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: "ToBeDeletedByClusterAutoscaler", Effect: corev1.TaintEffectNoSchedule})
		})
		lose(scaledDown)
		s.create(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "still-starting"}})
	})
	ran := []string{"lifecycle/create-flow"}
	s.Expect(s.run("--focus", only(ran)).passes(ran).report().Visit).To(SatisfyAll(
		HaveField("NotReady", []string{booting, late, windows}), HaveField("Unsteady", []string{booting, late})))
}
