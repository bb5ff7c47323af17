package snapshot

import (
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// This file keeps what Pod Security admission reads. Where a check only asks whether a string is set, the string is replaced.

func allowPodSecurity(context *corev1.PodSecurityContext) *corev1.PodSecurityContext {
	if context == nil {
		return nil
	}
	return nilIfEmpty(corev1.PodSecurityContext{
		RunAsNonRoot:    context.RunAsNonRoot,
		RunAsUser:       onlyRoot(context.RunAsUser),
		SELinuxOptions:  ifSet(context.SELinuxOptions, allowSELinux),
		SeccompProfile:  ifSet(context.SeccompProfile, allowSeccomp),
		AppArmorProfile: ifSet(context.AppArmorProfile, allowAppArmor),
		WindowsOptions:  ifSet(context.WindowsOptions, allowWindows),
		Sysctls:         each(context.Sysctls, func(s corev1.Sysctl) corev1.Sysctl { return corev1.Sysctl{Name: s.Name} }),
	})
}

func allowContainerSecurity(context *corev1.SecurityContext) *corev1.SecurityContext {
	if context == nil {
		return nil
	}
	return nilIfEmpty(corev1.SecurityContext{
		RunAsNonRoot:             context.RunAsNonRoot,
		RunAsUser:                onlyRoot(context.RunAsUser),
		SELinuxOptions:           ifSet(context.SELinuxOptions, allowSELinux),
		SeccompProfile:           ifSet(context.SeccompProfile, allowSeccomp),
		AppArmorProfile:          ifSet(context.AppArmorProfile, allowAppArmor),
		WindowsOptions:           ifSet(context.WindowsOptions, allowWindows),
		Privileged:               context.Privileged,
		AllowPrivilegeEscalation: context.AllowPrivilegeEscalation,
		ProcMount:                context.ProcMount,
		Capabilities:             ifSet(context.Capabilities, allowCapabilities),
	})
}

func nilIfEmpty[T any](value T) *T {
	if reflect.ValueOf(value).IsZero() {
		return nil
	}
	return &value
}

func onlyRoot(user *int64) *int64 {
	if user != nil && *user == 0 {
		return user
	}
	return nil
}

func withhold(text string) string {
	if text == "" {
		return ""
	}
	return withheldName
}

func allowSELinux(options corev1.SELinuxOptions) corev1.SELinuxOptions {
	return corev1.SELinuxOptions{Type: options.Type, User: withhold(options.User), Role: withhold(options.Role)}
}

func allowSeccomp(profile corev1.SeccompProfile) corev1.SeccompProfile {
	return corev1.SeccompProfile{Type: profile.Type, LocalhostProfile: ifSet(profile.LocalhostProfile, withhold)}
}

func allowAppArmor(profile corev1.AppArmorProfile) corev1.AppArmorProfile {
	return corev1.AppArmorProfile{Type: profile.Type, LocalhostProfile: ifSet(profile.LocalhostProfile, withhold)}
}

func allowWindows(options corev1.WindowsSecurityContextOptions) corev1.WindowsSecurityContextOptions {
	return corev1.WindowsSecurityContextOptions{HostProcess: options.HostProcess}
}

func allowCapabilities(capabilities corev1.Capabilities) corev1.Capabilities {
	allowed := corev1.Capabilities{Add: capabilities.Add}
	if slices.Contains(capabilities.Drop, "ALL") {
		allowed.Drop = []corev1.Capability{"ALL"}
	}
	return allowed
}

// allowProbe keeps a probe only if it names a host.
func allowProbe(probe *corev1.Probe) *corev1.Probe {
	if probe == nil || !namesHost(probe.HTTPGet, probe.TCPSocket) {
		return nil
	}
	return &corev1.Probe{ProbeHandler: corev1.ProbeHandler{HTTPGet: withheldRequest()}}
}

func allowLifecycle(lifecycle *corev1.Lifecycle) *corev1.Lifecycle {
	if lifecycle == nil {
		return nil
	}
	return nilIfEmpty(corev1.Lifecycle{PostStart: allowHandler(lifecycle.PostStart), PreStop: allowHandler(lifecycle.PreStop)})
}

func allowHandler(handler *corev1.LifecycleHandler) *corev1.LifecycleHandler {
	if handler == nil || !namesHost(handler.HTTPGet, handler.TCPSocket) {
		return nil
	}
	return &corev1.LifecycleHandler{HTTPGet: withheldRequest()}
}

func namesHost(http *corev1.HTTPGetAction, tcp *corev1.TCPSocketAction) bool {
	return http != nil && http.Host != "" || tcp != nil && tcp.Host != ""
}

func withheldRequest() *corev1.HTTPGetAction {
	return &corev1.HTTPGetAction{Host: withheldHost, Port: intstr.FromInt32(1)}
}

// withProfileAnnotations adds the AppArmor and seccomp annotations of a pod and of its containers to kept, which may be nil.
func withProfileAnnotations(kept, all map[string]string, spec *corev1.PodSpec) map[string]string {
	for key, profile := range all {
		if !isProfileAnnotation(key, spec) {
			continue
		}
		if kept == nil {
			kept = map[string]string{}
		}
		kept[key] = allowProfileName(profile)
	}
	return kept
}

func isProfileAnnotation(key string, spec *corev1.PodSpec) bool {
	for _, prefix := range []string{corev1.DeprecatedAppArmorBetaContainerAnnotationKeyPrefix, corev1.SeccompContainerAnnotationKeyPrefix} {
		if name, found := strings.CutPrefix(key, prefix); found {
			isNamed := func(c corev1.Container) bool { return c.Name == name }
			return slices.ContainsFunc(spec.Containers, isNamed) || slices.ContainsFunc(spec.InitContainers, isNamed)
		}
	}
	return key == corev1.SeccompPodAnnotationKey
}

func allowProfileName(profile string) string {
	const onNode = "localhost/"
	switch {
	case slices.Contains([]string{"runtime/default", "docker/default", "unconfined"}, profile):
		return profile
	case strings.HasPrefix(profile, onNode):
		return onNode + withheldName
	default:
		return withhold(profile)
	}
}
