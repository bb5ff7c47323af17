package when_test

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/shakedown/shakedown/framework/when"
	"github.com/shakedown/shakedown/reports"
)

func TestMomentsOfAnOutage(t *testing.T) {
	taint := corev1.Taint{Key: corev1.TaintNodeUnreachable, Effect: corev1.TaintEffectNoExecute}
	otherEffect := corev1.Taint{Key: taint.Key, Effect: corev1.TaintEffectNoSchedule}
	pod := corev1.Pod{ObjectMeta: metav1.ObjectMeta{UID: "1"}}
	var history reports.History
	for at, entry := range []reports.Entry{
		0:  {Node: &reports.Node{Name: "b", Ready: true}},
		1:  {Lease: &reports.Lease{Node: "b"}},
		2:  {Node: &reports.Node{Name: "b", Ready: true, Heartbeat: true}},
		3:  {Lease: &reports.Lease{Node: "a"}},
		4:  {Node: &reports.Node{Name: "b", Taints: []corev1.Taint{otherEffect}}},
		5:  {Node: &reports.Node{Name: "b", Taints: []corev1.Taint{taint}}},
		6:  {Pod: &reports.Pod{UID: "1", Terminating: true}},
		7:  {Lease: &reports.Lease{Node: "b"}},
		8:  {Node: &reports.Node{Name: "b", Ready: true, Taints: []corev1.Taint{taint}}},
		9:  {Node: &reports.Node{Name: "b", Ready: true}},
		10: {Pod: &reports.Pod{UID: "1", Deleted: true}},
	} {
		entry.At = reports.Seconds(at)
		history = append(history, entry)
	}
	for want, moment := range map[reports.Seconds]when.Moment{
		2: when.LastHeartbeat("b"), 4: when.NotReady("b"), 5: when.Tainted("b", taint), 6: when.Evicted(pod),
		8: when.ReadyAgain("b"), 9: when.Untainted("b", taint), 10: when.Gone(pod),
	} {
		at, _ := moment.Find(history)
		NewWithT(t).Expect(at).To(Equal(want), moment.String())
	}
	lost, never := when.NotReady("b"), when.NotReady("a")
	for want, moment := range map[reports.Seconds]when.Moment{
		1: when.Heartbeat("b"), 7: when.Heartbeat("b").After(lost), 4: when.Earlier(never, lost),
		6: when.Earlier(when.Gone(pod), when.Evicted(pod)), 10: when.Later(when.Gone(pod), lost),
	} {
		at, _ := moment.Find(history)
		NewWithT(t).Expect(at).To(Equal(want), moment.String())
	}
	for _, moment := range []when.Moment{never, when.Later(never, lost), lost.After(never), lost.After(when.Evicted(pod))} {
		_, found := moment.Find(history)
		NewWithT(t).Expect(found).To(BeFalse(), moment.String())
	}
}

func TestARecoveryIsTheLastOneAndMustLast(t *testing.T) {
	g := NewWithT(t)
	var history reports.History
	for at, entry := range []reports.Entry{
		0: {Pod: &reports.Pod{UID: "1", Workload: "web", Ready: true}},
		1: {Step: "drain"},
		2: {Pod: &reports.Pod{UID: "1", Workload: "web", Ready: true, Terminating: true}},
		3: {Pod: &reports.Pod{UID: "2", Workload: "web", Ready: true}},
		4: {Pod: &reports.Pod{UID: "2", Workload: "web"}},
		5: {Pod: &reports.Pod{UID: "3", Workload: "other", Ready: true}},
		6: {Pod: &reports.Pod{UID: "2", Workload: "web", Ready: true}},
	} {
		entry.At = reports.Seconds(at)
		history = append(history, entry)
	}
	recovered := when.Recovered("", "web", 1).After(when.Step("drain"))
	for length, want := range map[int]reports.Seconds{2: 0, 3: 0, 4: 3, 6: 0, 7: 6} {
		at, found := recovered.Find(history[:length])
		g.Expect(found).To(Equal(want > 0), "after %d entries", length)
		g.Expect(at).To(Equal(want))
	}
}
