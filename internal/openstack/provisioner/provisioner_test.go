package provisioner

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"sigs.k8s.io/sig-storage-lib-external-provisioner/v13/controller"
	"sigs.k8s.io/yaml"

	"github.com/shakedown/shakedown/internal/openstack/cinder"
	"github.com/shakedown/shakedown/internal/openstack/project"
	"github.com/shakedown/shakedown/internal/openstack/standin"
)

func TestProvisioner(t *testing.T) {
	g, ctx := NewWithT(t), t.Context()
	g.SetDefaultEventuallyTimeout(time.Minute)
	server, err := standin.Start(ctx, standin.Options{PageSize: 2})
	g.Expect(err).NotTo(HaveOccurred())
	defer func() { _ = server.Close() }()
	project, err := project.Open(ctx, server.Credentials(standin.Admin), 0)
	g.Expect(err).NotTo(HaveOccurred())
	p := &provisioner{cinder: project.Cinder, cluster: "ours", period: time.Second}

	options := func(name, class, claim string) controller.ProvisionOptions {
		options := controller.ProvisionOptions{PVName: name, StorageClass: &storagev1.StorageClass{}, PVC: &corev1.PersistentVolumeClaim{}}
		g.Expect(yaml.UnmarshalStrict([]byte("reclaimPolicy: Delete\n"+class), options.StorageClass)).To(Succeed())
		g.Expect(yaml.UnmarshalStrict([]byte("resources: {requests: {storage: 1100Mi}}\n"+claim), &options.PVC.Spec)).To(Succeed())
		return options
	}

	t.Log("it rounds up, takes an allowed zone, and makes one volume however often it is asked")
	allowed := options("pvc-1", "allowedTopologies: [{matchLabelExpressions: [{key: "+cinder.ZoneKey+", values: [nova-2]}]}]", "")
	first, _, err := p.Provision(ctx, allowed)
	g.Expect(err).NotTo(HaveOccurred())
	again, _, _ := p.Provision(ctx, allowed)
	g.Expect(again).To(Equal(first))
	g.Expect(project.Cinder.List(ctx, "ours", "")).To(ConsistOf(SatisfyAll(HaveField("Size", 2), HaveField("AvailabilityZone", "nova-2"))))

	t.Log("it names what it cannot make")
	for want, bad := range map[string]controller.ProvisionOptions{
		`unknown parameter "zone"`:            options("pvc-2", "parameters: {zone: nova}", ""),
		"Availability zone 'moon' is invalid": options("pvc-2", "parameters: {availability: moon}", ""),
		"ask for ReadWriteOnce":               options("pvc-2", "", "accessModes: [ReadWriteMany]"),
		"only new, empty volumes":             options("pvc-2", "", "dataSource: {kind: PersistentVolumeClaim, name: other}"),
	} {
		_, _, err := p.Provision(ctx, bad)
		g.Expect(err).To(MatchError(ContainSubstring(want)))
	}

	t.Log("it deletes its own volume, and not another cluster's of the same name")
	g.Expect(project.Cinder.Create(ctx, cinder.Request{Cluster: "theirs", Name: "pvc-1", Gibibytes: 1})).Error().NotTo(HaveOccurred())
	g.Expect(p.Delete(ctx, first)).To(Succeed())
	g.Expect(project.Cinder.List(ctx, "ours", "")).To(BeEmpty())
	g.Expect(p.Delete(ctx, first)).To(Succeed())
	g.Expect(project.Cinder.List(ctx, "theirs", "")).To(HaveLen(1))
}
