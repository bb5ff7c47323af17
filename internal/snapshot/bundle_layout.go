package snapshot

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// A bundleFile is a file of a support bundle that is read. Bundles also hold logs, reports and copies of manifests, so only known paths count.
type bundleFile struct {
	content bundleContent
	// kind is the one that a file of listErrors is about.
	kind string
}

type bundleContent int

const (
	notRead bundleContent = iota
	troubleshootObjects
	mustGatherObjects
	serverVersion
	listErrors
)

// troubleshootKinds is keyed by the name of a kind's file or folder under cluster-resources, which also begins that of its errors.
var troubleshootKinds = map[string]string{
	"nodes": "Node", "namespaces": "Namespace", "pods": "Pod", "services": "Service", "serviceaccounts": "ServiceAccount",
	"deployments": "Deployment", "replicasets": "ReplicaSet", "statefulsets": "StatefulSet", "daemonsets": "DaemonSet",
	"jobs": "Job", "cronjobs": "CronJob", "pod-disruption-budgets": "PodDisruptionBudget", "priorityclasses": "PriorityClass",
	"resource-quota": "ResourceQuota", "limitranges": "LimitRange",
	"pvs": "PersistentVolume", "pvcs": "PersistentVolumeClaim", "storage-classes": "StorageClass",
	"mutating-webhook-configurations": "MutatingWebhookConfiguration", "validating-webhook-configurations": "ValidatingWebhookConfiguration",
}

// isBundleFolder looks for what only troubleshoot.sh and must-gather write.
func isBundleFolder(folder string) bool {
	return slices.ContainsFunc([]string{"cluster-resources/groups.json", "cluster-scoped-resources"}, func(mark string) bool {
		_, err := os.Stat(filepath.Join(folder, mark))
		return err == nil
	})
}

// classify goes by the end of a path, since an archive may have any folders above the bundle.
func classify(name string) bundleFile {
	if isHidden(name) {
		return bundleFile{}
	}
	extension := path.Ext(name)
	parts := strings.Split(strings.TrimSuffix(name, extension), "/")
	for i, folder := range parts[:len(parts)-1] {
		below := parts[i+1:]
		switch {
		case extension == ".json" && folder == "cluster-resources":
			return classifyTroubleshoot(below)
		case extension == ".json" && folder == "cluster-info" && slices.Equal(below, []string{"cluster_version"}):
			return bundleFile{content: serverVersion}
		case extension == ".yaml" && isInMustGather(folder, below):
			return bundleFile{content: mustGatherObjects}
		}
	}
	return bundleFile{}
}

// classifyTroubleshoot takes KIND, KIND/NAMESPACE and KIND-errors.
func classifyTroubleshoot(parts []string) bundleFile {
	name, isErrors := strings.CutSuffix(parts[0], "-errors")
	if name == "pod-disruption-budgets-info" { // as older releases of troubleshoot.sh call that kind's errors
		name, isErrors = "pod-disruption-budgets", true
	}
	switch kind := troubleshootKinds[name]; {
	case kind == "" || len(parts) > 2:
		return bundleFile{}
	case isErrors:
		return bundleFile{content: listErrors, kind: kind}
	default:
		return bundleFile{content: troubleshootObjects, kind: kind}
	}
}

func isInMustGather(folder string, below []string) bool {
	switch folder {
	case "web_hooks":
		return len(below) == 1 && isResource(below[0])
	case "cluster-scoped-resources":
		return isGroupAndResource(below)
	case "namespaces":
		isNamespace := len(below) == 2 && below[0] == below[1]
		isPod := len(below) == 4 && below[1] == "pods" && below[2] == below[3]
		return isNamespace || isPod || isGroupAndResource(below[1:])
	}
	return false
}

// isGroupAndResource takes GROUP/RESOURCE and GROUP/RESOURCE/NAME.
func isGroupAndResource(parts []string) bool {
	return (len(parts) == 2 || len(parts) == 3) && isResource(parts[1])
}

func isResource(name string) bool {
	return slices.ContainsFunc(kinds, func(k *kind) bool { return k.resource == name })
}
