package model

import (
	"fmt"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
)

// A Webhook is one that a rehearsal has to take into account. It is never put in the twin.
type Webhook struct {
	Name string
	// Configuration is Kind/name.
	Configuration string
	// JudgesEvictions is true if it is there to see evictions.
	JudgesEvictions bool
	// Service is the namespace/name behind a webhook that new pods must pass, or empty.
	Service string
	// Backends are the workloads with a pod that BackendSelector selects.
	Backends        []*Workload
	BackendSelector labels.Selector
	// Conditional is true if it has match conditions, which the snapshot does not keep.
	Conditional bool

	namespaces, objects labels.Selector
}

// Sees reports whether the webhook is called for an object with the labels.
func (w *Webhook) Sees(namespace *corev1.Namespace, object labels.Set) bool {
	return w.namespaces.Matches(labels.Set(namespace.Labels)) && w.objects.Matches(object)
}

func (b *builder) addWebhooks() {
	for _, configuration := range b.source.MutatingWebhooks {
		for _, hook := range configuration.Webhooks {
			added := b.addWebhook("MutatingWebhookConfiguration/"+configuration.Name, admissionv1.ValidatingWebhook{
				Name: hook.Name, ClientConfig: hook.ClientConfig, Rules: hook.Rules, FailurePolicy: hook.FailurePolicy,
				NamespaceSelector: hook.NamespaceSelector, ObjectSelector: hook.ObjectSelector, MatchConditions: hook.MatchConditions,
			})
			if coversPods(hook.Rules) {
				b.mutating = append(b.mutating, added)
			}
		}
	}
	for _, configuration := range b.source.ValidatingWebhooks {
		for _, hook := range configuration.Webhooks {
			b.addWebhook("ValidatingWebhookConfiguration/"+configuration.Name, hook)
		}
	}
}

func (b *builder) addWebhook(configuration string, source admissionv1.ValidatingWebhook) *Webhook {
	hook := &Webhook{
		Name: source.Name, Configuration: configuration, Conditional: len(source.MatchConditions) > 0,
		namespaces: selectorOrAll(source.NamespaceSelector), objects: selectorOrAll(source.ObjectSelector),
	}
	if covers(source.Rules, "pods/eviction", "pods/*", "*/eviction", "*/*") {
		// A policy engine asks for everything, and by itself refuses nothing.
		if hook.JudgesEvictions = !covers(source.Rules, "*", "*/*"); !hook.JudgesEvictions {
			b.Assumptions = append(b.Assumptions, fmt.Sprintf("the webhook %s sees every request, and is taken to allow evictions", hook.Name))
		}
	}
	if ptr.Deref(source.FailurePolicy, admissionv1.Fail) == admissionv1.Fail && coversPods(source.Rules) {
		b.findBackends(hook, source.ClientConfig.Service)
	}
	if hook.JudgesEvictions || hook.Service != "" {
		b.Webhooks = append(b.Webhooks, hook)
		b.checkNamespaceLabels(source.NamespaceSelector, configuration)
	}
	if coversPods(source.Rules) && slices.ContainsFunc(b.Groups, b.seenBy(hook)) {
		b.Policies = append(b.Policies, fmt.Sprintf("what the webhook %s of %s says of replacement pods", hook.Name, configuration))
	}
	return hook
}

func (b *builder) findBackends(hook *Webhook, target *admissionv1.ServiceReference) {
	outside := fmt.Sprintf("the webhook %s is served from outside the cluster's pods, and is taken to stay up", hook.Name)
	if target == nil {
		b.Assumptions = append(b.Assumptions, outside)
		return
	}
	i := slices.IndexFunc(b.source.Services, func(service *corev1.Service) bool {
		return service.Namespace == target.Namespace && service.Name == target.Name
	})
	switch {
	case !b.source.Has("Service"):
		b.noteMissing("Service", hook.Configuration)
	case i < 0:
		hook.Service = target.Namespace + "/" + target.Name
	case len(b.source.Services[i].Spec.Selector) == 0:
		b.Assumptions = append(b.Assumptions, outside)
	default:
		hook.Service, hook.BackendSelector = target.Namespace+"/"+target.Name, labels.SelectorFromSet(b.source.Services[i].Spec.Selector)
		hook.Backends = workloadsOf(b.selected(target.Namespace, hook.BackendSelector))
	}
}

func coversPods(rules []admissionv1.RuleWithOperations) bool {
	return covers(rules, "pods", "pods/*", "*", "*/*")
}

// covers reports whether a rule is about creating one of the resources of the core group.
func covers(rules []admissionv1.RuleWithOperations, resources ...string) bool {
	return slices.ContainsFunc(rules, func(rule admissionv1.RuleWithOperations) bool {
		return overlap(rule.Operations, admissionv1.Create, admissionv1.OperationAll) && overlap(rule.APIGroups, "", "*") &&
			overlap(rule.APIVersions, "v1", "*") && overlap(rule.Resources, resources...) &&
			ptr.Deref(rule.Scope, admissionv1.AllScopes) != admissionv1.ClusterScope
	})
}

func overlap[T comparable](these []T, those ...T) bool {
	return slices.ContainsFunc(these, func(this T) bool { return slices.Contains(those, this) })
}
