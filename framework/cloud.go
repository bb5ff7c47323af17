package framework

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync/atomic"

	"github.com/onsi/ginkgo/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/shakedown/shakedown/clusters/openstack"
	"github.com/shakedown/shakedown/internal/history/judge"
	"github.com/shakedown/shakedown/internal/openstack/keystone"
	"github.com/shakedown/shakedown/internal/openstack/zun"
	"github.com/shakedown/shakedown/internal/runner/workerapi"
	"github.com/shakedown/shakedown/reports"
)

// A Cloud is a spec's access to OpenStack. What is created through it is removed afterwards.
type Cloud struct {
	// Zones are those that Zun and Cinder share. VolumeZone is one that Cinder has.
	Zones      []string
	VolumeZone string

	f       *Fixture
	cluster *openstack.Cluster
	nodes   []string
}

// joinCloud ends the spec at the first call that settles its verdict.
func (f *Fixture) joinCloud(ctx context.Context, end context.CancelCauseFunc) {
	w := f.worker
	var troubled atomic.Bool
	joined, err := w.cloud.Join(ctx, w.cluster, openstack.Options{
		Logs: w.logs(),
		Observe: func(call reports.Call) {
			f.recorder.Add(reports.Entry{Call: &call})
			if finding := cmp.Or(call.Trouble, judge.CapsuleViolation(f.History())); finding != "" {
				troubled.Store(true)
				end(errors.New(finding))
			}
		},
		// A process that could not start for OpenStack's trouble does not make the cluster unusable.
		Died: func(death error) {
			if !troubled.Load() {
				w.abortRun(death)
			}
		},
	})
	f.Must(err, "reach OpenStack")
	w.runner.Send(workerapi.Event{Owner: &workerapi.Owner{Cluster: joined.ID(), MayOwn: true}})
	f.cluster, f.OpenStack = joined, &Cloud{Zones: w.cloud.Zones(), VolumeZone: w.cloud.VolumeZone(), f: f, cluster: joined}
}

// release is safe on a nil Cloud.
func (c *Cloud) release(ctx context.Context) error {
	if c == nil {
		return nil
	}
	err := c.cluster.Release(ctx)
	c.f.worker.runner.Send(workerapi.Event{Owner: &workerapi.Owner{Cluster: c.cluster.ID(), MayOwn: err != nil}})
	return err
}

// StartInstance starts a virtual kubelet with no zone, and returns its node's name. fault.PowerOff kills it.
func (c *Cloud) StartInstance(ctx context.Context) string {
	ginkgo.GinkgoHelper()
	return c.StartInstanceIn(ctx, "")
}

// StartInstanceIn is StartInstance for a node that is labelled with a zone, and keeps its capsules there.
func (c *Cloud) StartInstanceIn(ctx context.Context, zone string) string {
	ginkgo.GinkgoHelper()
	node, err := c.cluster.StartInstance(ctx, zone)
	c.f.Must(err, "start a virtual kubelet")
	c.nodes, c.f.nodesChanged = append(c.nodes, node), true
	return node
}

// Capsules lists in Zun the capsules of the spec's own pods, including deleted pods.
func (c *Cloud) Capsules(ctx context.Context) []openstack.Capsule {
	ginkgo.GinkgoHelper()
	capsules, err := c.cluster.Capsules(ctx)
	c.f.Must(err, "list the capsules")
	return slices.DeleteFunc(capsules, func(capsule openstack.Capsule) bool { return !slices.Contains(c.f.namespaces, capsule.Namespace) })
}

// CapsuleOf returns the pod's capsule, and fails the spec if it has none.
func (c *Cloud) CapsuleOf(ctx context.Context, pod corev1.Pod) openstack.Capsule {
	ginkgo.GinkgoHelper()
	capsules := c.Capsules(ctx)
	i := slices.IndexFunc(capsules, func(capsule openstack.Capsule) bool { return capsule.Pod == pod.UID })
	if i < 0 {
		ginkgo.Fail(fmt.Sprintf("want a capsule for %s, got none", pod.Name))
	}
	return capsules[i]
}

// DeleteCapsule deletes a capsule directly in Zun, bypassing its virtual kubelet, and returns once Zun no longer has it.
func (c *Cloud) DeleteCapsule(ctx context.Context, capsule openstack.Capsule) {
	ginkgo.GinkgoHelper()
	c.f.Must(c.cluster.DeleteCapsule(ctx, capsule.ID), "delete a capsule")
	c.f.recorder.Add(reports.Entry{Call: &reports.Call{
		Caller: judge.Operator, Service: keystone.Zun, Method: http.MethodDelete, Status: http.StatusNoContent, Object: capsule.ID,
	}})
	c.f.Must(c.f.until(ctx, func(ctx context.Context) (bool, error) {
		return !slices.ContainsFunc(c.Capsules(ctx), func(left openstack.Capsule) bool { return left.ID == capsule.ID }), nil
	}), "see Zun delete a capsule")
}

// ExpectCapsules waits until Zun agrees with Kubernetes: each of the workloads' pods on a virtual node has
// one running capsule, with its name and address, and the spec has no other.
func (c *Cloud) ExpectCapsules(ctx context.Context, workloads ...*Workload) {
	ginkgo.GinkgoHelper()
	var got string
	// A look that the wait's own deadline cut short would hide the failure.
	err := c.f.until(ctx, func(context.Context) (bool, error) {
		var pods []corev1.Pod
		for _, each := range workloads {
			for _, node := range c.nodes {
				pods = append(pods, each.Placement(ctx).On(node)...)
			}
		}
		got = disagreement(pods, c.Capsules(ctx))
		return got == "", nil
	})
	if err != nil {
		c.f.Must(context.Cause(ctx), "go on")
		ginkgo.Fail("want one running capsule per pod, got " + got)
	}
}

// disagreement returns the first difference between the two sides, or "".
func disagreement(pods []corev1.Pod, capsules []openstack.Capsule) string {
	for _, pod := range pods {
		i := slices.IndexFunc(capsules, func(capsule openstack.Capsule) bool { return capsule.Pod == pod.UID })
		if i < 0 {
			return "none for " + pod.Name
		}
		switch capsule := capsules[i]; {
		case capsule.Status != zun.Running:
			return fmt.Sprintf("one that is %s for %s", capsule.Status, pod.Name)
		case capsule.Name != pod.Namespace+"-"+pod.Name || capsule.Node != pod.Spec.NodeName:
			return fmt.Sprintf("one named %s from %s, for %s on %s", capsule.Name, capsule.Node, pod.Name, pod.Spec.NodeName)
		case capsule.IP == "" || capsule.IP != pod.Status.PodIP:
			return fmt.Sprintf("one at %q for %s at %q", capsule.IP, pod.Name, pod.Status.PodIP)
		}
		capsules = slices.Delete(slices.Clone(capsules), i, i+1)
	}
	if len(capsules) > 0 {
		return fmt.Sprintf("%d too many, such as %s from %s", len(capsules), capsules[0].Name, capsules[0].Node)
	}
	return ""
}
