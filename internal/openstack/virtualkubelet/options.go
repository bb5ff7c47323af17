// Package virtualkubelet is a virtual kubelet that runs each of its pods as a capsule in OpenStack Zun.
package virtualkubelet

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/shakedown/shakedown/internal/kube/objects"
	"github.com/shakedown/shakedown/internal/openstack/cinder"
	"github.com/shakedown/shakedown/internal/openstack/keystone"
)

const (
	// DefaultSyncPeriod is how often an idle instance reads its capsules.
	DefaultSyncPeriod = 5 * time.Second

	name = "openstack"
	// A kubelet renews its lease after a quarter of the lease's duration, and so does the library.
	shortestLease = 4 * time.Second
)

// Options are the flags of "shakedown virtual-kubelet".
type Options struct {
	Provider, Node, Zone string
	Kubeconfig, Context  string
	Cloud                string
	Labels, Capacity     map[string]string
	Taints               []string
	// SyncPeriod is the time between two readings of the capsules, while nothing changes.
	SyncPeriod, RequestTimeout, LeaseDuration time.Duration
}

// AddFlags sets the defaults, and lets the flags change them.
func (o *Options) AddFlags(flags *pflag.FlagSet) {
	flags.StringVar(&o.Provider, "provider", name, "the `name` of the provider; there is one")
	flags.StringVar(&o.Node, "nodename", "", "the `name` of the node; each instance needs its own")
	flags.StringVar(&o.Kubeconfig, "kubeconfig", "", "a kubeconfig `file` (default: as for kubectl, or the pod's own account)")
	flags.StringVar(&o.Context, "context", "", "the kubeconfig context's `name` (default: the current one)")
	flags.StringVar(&o.Cloud, "openstack", "", "a `cloud` in clouds.yaml (default: OS_CLOUD, or else the OS_* variables)")
	flags.StringVar(&o.Zone, "zone", "", "the availability `zone` of the capsules, and of the node's three zone labels")
	flags.StringToStringVar(&o.Labels, "label", nil, "a `key=value` label for the node; may be repeated")
	flags.StringArrayVar(&o.Taints, "taint", []string{objects.VirtualTaint.ToString()},
		"a `key=value:Effect` taint for a new node, or '' for none; may be repeated")
	flags.StringToStringVar(&o.Capacity, "capacity", nil, "a `resource=amount` that the node offers (default cpu=20,memory=100Gi,pods=110)")
	flags.DurationVar(&o.SyncPeriod, "sync-period", DefaultSyncPeriod, "the `time` between two readings of the capsules")
	flags.DurationVar(&o.RequestTimeout, "request-timeout", keystone.DefaultTimeout, "the `time` that OpenStack has to answer")
	flags.DurationVar(&o.LeaseDuration, "lease-duration", 40*time.Second, "the node's lease, in which `time` it sends four heartbeats")
}

func (o Options) check() error {
	switch problems := validation.IsDNS1123Subdomain(o.Node); {
	case o.Provider != name:
		return fmt.Errorf("unknown --provider %q: use %s", o.Provider, name)
	case o.Node == "":
		return errors.New("--nodename is missing: give each instance a name of its own")
	case len(problems) > 0:
		return fmt.Errorf("--nodename %q: %s", o.Node, problems[0])
	case o.SyncPeriod < 100*time.Millisecond || o.RequestTimeout < 100*time.Millisecond:
		return errors.New("--sync-period and --request-timeout must be at least 100ms")
	case o.LeaseDuration < shortestLease || o.LeaseDuration > time.Hour:
		return fmt.Errorf("--lease-duration must be from %s to 1h", shortestLease)
	default:
		return nil
	}
}

func (o Options) labels() (map[string]string, error) {
	labels := map[string]string{
		objects.VirtualLabel:             objects.VirtualValue,
		providerLabel:                    name,
		corev1.LabelHostname:             o.Node,
		corev1.LabelOSStable:             "linux",
		corev1.LabelNodeExcludeBalancers: "true",
	}
	if o.Zone != "" {
		for _, key := range cinder.ZoneKeys {
			labels[key] = o.Zone
		}
	}
	maps.Copy(labels, o.Labels)
	labels[providerLabel] = name
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		problems := append(validation.IsQualifiedName(key), validation.IsValidLabelValue(labels[key])...)
		if len(problems) > 0 {
			return nil, fmt.Errorf("the node label %s=%s, from --label, --zone or --nodename: %s", key, labels[key], problems[0])
		}
	}
	return labels, nil
}

var effects = []corev1.TaintEffect{corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute}

func (o Options) taints() ([]corev1.Taint, error) {
	var taints []corev1.Taint
	for _, text := range o.Taints {
		if text == "" {
			continue
		}
		pair, effect, _ := strings.Cut(text, ":")
		key, value, _ := strings.Cut(pair, "=")
		taint := corev1.Taint{Key: key, Value: value, Effect: corev1.TaintEffect(effect)}
		if len(validation.IsQualifiedName(key))+len(validation.IsValidLabelValue(value)) > 0 || !slices.Contains(effects, taint.Effect) {
			return nil, fmt.Errorf("--taint %q: write key=value:Effect, with one of the effects %s", text, effects)
		}
		if slices.ContainsFunc(taints, func(earlier corev1.Taint) bool { return earlier.MatchTaint(&taint) }) {
			return nil, fmt.Errorf("--taint %q repeats a key and effect: keep one", text)
		}
		taints = append(taints, taint)
	}
	return taints, nil
}

func (o Options) capacity() (corev1.ResourceList, error) {
	amounts := map[string]string{"cpu": "20", "memory": "100Gi", "pods": "110"}
	for key, amount := range o.Capacity {
		if _, known := amounts[key]; !known && key != string(corev1.ResourceEphemeralStorage) {
			return nil, fmt.Errorf("--capacity: unknown resource %q: use cpu, memory, pods or ephemeral-storage", key)
		}
		amounts[key] = amount
	}
	capacity := corev1.ResourceList{}
	for key, amount := range amounts {
		quantity, err := resource.ParseQuantity(amount)
		if err != nil || quantity.Sign() < 0 || key == "pods" && quantity.MilliValue()%1000 != 0 {
			return nil, fmt.Errorf("--capacity: %s=%s is not an amount such as 8 or 64Gi", key, amount)
		}
		capacity[corev1.ResourceName(key)] = quantity
	}
	return capacity, nil
}
