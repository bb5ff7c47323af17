package twin

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/shakedown/shakedown/internal/rehearsal/model"
)

// A Refusal is a webhook with no Ready backend, and the new pods that must pass it.
// The twin calls no webhook: it lets such a pod be made, and does not start it.
type Refusal struct {
	Webhook *model.Webhook
	Pods    []*corev1.Pod
}

// Refusals are those of a twin that is steady.
func (t *Twin) Refusals() (refusals []Refusal) {
	for _, webhook := range t.downWebhooks() {
		refusal := Refusal{Webhook: webhook}
		for _, pod := range t.unsettled.sorted() {
			if live(pod) && t.Alive(pod.Spec.NodeName) && t.refusing([]*model.Webhook{webhook}, pod) != nil {
				refusal.Pods = append(refusal.Pods, pod)
			}
		}
		if len(refusal.Pods) > 0 {
			refusals = append(refusals, refusal)
		}
	}
	return refusals
}

// Bypass lets pods past a webhook until it has a Ready backend again.
func (t *Twin) Bypass(webhook *model.Webhook) { t.bypassed[webhook] = true }

func (t *Twin) downWebhooks() (down []*model.Webhook) {
	for _, webhook := range t.model.Webhooks {
		if webhook.Service == "" || t.answers(webhook) {
			delete(t.bypassed, webhook)
		} else if !t.bypassed[webhook] {
			down = append(down, webhook)
		}
	}
	return down
}

func (t *Twin) answers(webhook *model.Webhook) bool {
	return slices.ContainsFunc(webhook.Backends, func(backend *model.Workload) bool {
		for _, group := range backend.Groups {
			for _, pod := range t.inGroup[group] {
				if serving(pod) && webhook.BackendSelector.Matches(labels.Set(pod.Labels)) {
					return true
				}
			}
		}
		return t.Unmodelled(backend) // its pods may be missing from the twin alone
	})
}

func (t *Twin) refusing(down []*model.Webhook, pod *corev1.Pod) *model.Webhook {
	for _, webhook := range down {
		if namespace := t.model.Namespaces[pod.Namespace]; namespace != nil && webhook.Sees(namespace, pod.Labels) {
			return webhook
		}
	}
	return nil
}
