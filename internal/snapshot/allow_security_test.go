package snapshot

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/pod-security-admission/api"
	"k8s.io/pod-security-admission/policy"
)

// A podGenerator makes pods that meet the restricted level, but for a few random fields.
type podGenerator struct {
	*rand.Rand
	// rate is the chance that a field departs from the restricted level.
	rate float64
}

// vary returns usual, or at the generator's rate one of the others.
func vary[T any](r podGenerator, usual T, others ...T) T {
	if r.Float64() >= r.rate {
		return usual
	}
	return others[r.IntN(len(others))]
}

func generatePod(seed uint64) *corev1.Pod {
	r := podGenerator{rand.New(rand.NewPCG(seed, 0)), []float64{0.01, 0.03, 0.1, 0.4}[seed%4]}
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("pod-", seed), Annotations: map[string]string{"note": planted}}}
	pod.Spec = corev1.PodSpec{
		HostNetwork:    vary(r, false, true),
		HostPID:        vary(r, false, true),
		HostIPC:        vary(r, false, true),
		HostUsers:      vary(r, nil, new(true), new(false)),
		OS:             vary(r, nil, &corev1.PodOS{Name: corev1.Linux}, &corev1.PodOS{Name: corev1.Windows}),
		InitContainers: []corev1.Container{r.container("init")},
		Containers:     []corev1.Container{r.container("app"), r.container("proxy")},
		Volumes:        []corev1.Volume{r.volume("a"), r.volume("b")},
		SecurityContext: vary(r, &corev1.PodSecurityContext{
			RunAsNonRoot:    vary(r, new(true), nil, new(false)),
			RunAsUser:       vary(r, nil, new(int64(0)), new(int64(1000))),
			SeccompProfile:  vary(r, &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault}, nil, r.seccomp()),
			AppArmorProfile: vary(r, nil, r.appArmor()),
			SELinuxOptions:  vary(r, nil, r.seLinux()),
			WindowsOptions:  vary(r, nil, r.windows()),
			Sysctls:         vary(r, nil, []corev1.Sysctl{{Name: oneOf(r, "kernel.msgmax", "net.ipv4.tcp_syncookies", "net.ipv4.tcp_rmem"), Value: planted}}),
		}, nil),
	}
	for _, key := range []string{
		"seccomp.security.alpha.kubernetes.io/pod", "container.seccomp.security.alpha.kubernetes.io/init",
		"container.seccomp.security.alpha.kubernetes.io/app", "container.apparmor.security.beta.kubernetes.io/proxy",
	} {
		if vary(r, false, true) {
			pod.Annotations[key] = oneOf(r, "", "runtime/default", "docker/default", "unconfined", "localhost/"+planted, planted)
		}
	}
	return pod
}

func oneOf[T any](r podGenerator, values ...T) T { return values[r.IntN(len(values))] }

func (r podGenerator) container(name string) corev1.Container {
	return corev1.Container{
		Name:           name,
		Image:          planted,
		Ports:          vary(r, nil, []corev1.ContainerPort{{ContainerPort: 80, HostPort: 80}}),
		LivenessProbe:  vary(r, nil, r.probe()),
		ReadinessProbe: vary(r, nil, r.probe()),
		StartupProbe:   vary(r, nil, r.probe()),
		Lifecycle:      vary(r, nil, &corev1.Lifecycle{PostStart: r.handler()}, &corev1.Lifecycle{PreStop: r.handler()}),
		SecurityContext: vary(r, &corev1.SecurityContext{
			AllowPrivilegeEscalation: vary(r, new(false), nil, new(true)),
			Privileged:               vary(r, nil, new(true), new(false)),
			ProcMount:                vary(r, nil, new(corev1.DefaultProcMount), new(corev1.UnmaskedProcMount)),
			RunAsNonRoot:             vary(r, nil, new(true), new(false)),
			RunAsUser:                vary(r, nil, new(int64(0)), new(int64(1000))),
			SeccompProfile:           vary(r, nil, r.seccomp()),
			AppArmorProfile:          vary(r, nil, r.appArmor()),
			SELinuxOptions:           vary(r, nil, r.seLinux()),
			WindowsOptions:           vary(r, nil, r.windows()),
			Capabilities: vary(r, &corev1.Capabilities{
				Add:  vary(r, nil, []corev1.Capability{oneOf[corev1.Capability](r, "NET_BIND_SERVICE", "CHOWN", "SYS_ADMIN")}),
				Drop: vary(r, []corev1.Capability{planted, "ALL"}, nil, []corev1.Capability{"all"}),
			}, nil),
		}, nil),
	}
}

func (r podGenerator) handler() *corev1.LifecycleHandler {
	host, port := oneOf(r, "", planted), intstr.FromString(planted)
	return oneOf(r,
		&corev1.LifecycleHandler{HTTPGet: &corev1.HTTPGetAction{Host: host, Port: port, Path: planted}},
		&corev1.LifecycleHandler{TCPSocket: &corev1.TCPSocketAction{Host: host, Port: port}},
		&corev1.LifecycleHandler{Exec: &corev1.ExecAction{Command: []string{planted}}})
}

func (r podGenerator) probe() *corev1.Probe {
	handler := r.handler()
	return &corev1.Probe{ProbeHandler: corev1.ProbeHandler{HTTPGet: handler.HTTPGet, TCPSocket: handler.TCPSocket, Exec: handler.Exec}}
}

func (r podGenerator) seccomp() *corev1.SeccompProfile {
	return oneOf(r, &corev1.SeccompProfile{Type: "RuntimeDefault"}, &corev1.SeccompProfile{Type: "Unconfined"},
		&corev1.SeccompProfile{Type: "Localhost", LocalhostProfile: new(planted)})
}

func (r podGenerator) appArmor() *corev1.AppArmorProfile {
	return oneOf(r, &corev1.AppArmorProfile{Type: "RuntimeDefault"}, &corev1.AppArmorProfile{Type: "Unconfined"},
		&corev1.AppArmorProfile{Type: "Localhost", LocalhostProfile: new(planted)})
}

func (r podGenerator) seLinux() *corev1.SELinuxOptions {
	return &corev1.SELinuxOptions{
		Type: oneOf(r, "", "container_t", "container_engine_t", "spc_t"), User: oneOf(r, "", "", planted), Role: oneOf(r, "", "", planted), Level: planted,
	}
}

func (r podGenerator) windows() *corev1.WindowsSecurityContextOptions {
	return &corev1.WindowsSecurityContextOptions{HostProcess: oneOf(r, nil, new(true), new(false)), RunAsUserName: new(planted)}
}

func (r podGenerator) volume(name string) corev1.Volume {
	volume := corev1.Volume{Name: name, VolumeSource: vary(r, corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{}}, everyVolumeSource()...)}
	if volume.PersistentVolumeClaim == nil && volume.EmptyDir == nil { // whose strings are kept
		plantIn(reflect.ValueOf(&volume.VolumeSource))
	}
	return volume
}

// everyVolumeSource goes by the API's type, so that a kind which Kubernetes adds is tested.
func everyVolumeSource() []corev1.VolumeSource {
	sources := make([]corev1.VolumeSource, reflect.TypeFor[corev1.VolumeSource]().NumField())
	for i := range sources {
		field := reflect.ValueOf(&sources[i]).Elem().Field(i)
		field.Set(reflect.New(field.Type().Elem()))
	}
	return sources
}

// failures leaves out the details that quote a withheld string.
func failures(results []policy.CheckResult) (reasons []string) {
	for _, result := range results {
		switch {
		case result.Allowed:
		case result.ForbiddenReason == "restricted volume types":
			reasons = append(reasons, result.ForbiddenDetail)
		default:
			reasons = append(reasons, result.ForbiddenReason)
		}
	}
	return reasons
}

func TestPodSecurityGivesTheSameVerdictOnWhatIsKept(t *testing.T) {
	g, checks := NewWithT(t), policy.DefaultChecks()
	evaluator, err := policy.NewEvaluator(checks, nil)
	g.Expect(err).NotTo(HaveOccurred())
	versions, neverFailed := sets.New(api.LatestVersion()), sets.New[policy.CheckID]()
	for _, check := range checks {
		neverFailed.Insert(check.ID)
		for _, version := range check.Versions {
			versions.Insert(version.MinimumVersion)
		}
	}
	passed := map[api.Level]int{}
	for seed := range uint64(1000) {
		full := generatePod(seed)
		kept := allowPod(full)
		template := allowTemplate(&corev1.PodTemplateSpec{ObjectMeta: full.ObjectMeta, Spec: full.Spec})
		if !reflect.DeepEqual(template.Spec, kept.Spec) || !reflect.DeepEqual(template.Annotations, kept.Annotations) {
			t.Fatalf("seed %d: a template keeps other fields than a pod", seed)
		}
		g.Expect(json.Marshal(kept)).NotTo(ContainSubstring(planted), "seed %d", seed)
		g.Expect(allowPod(kept)).To(Equal(kept), "seed %d: a second pass changes it", seed)
		for version := range versions {
			for _, level := range []api.Level{api.LevelBaseline, api.LevelRestricted} {
				at := api.LevelVersion{Level: level, Version: version}
				want := failures(evaluator.EvaluatePod(at, &full.ObjectMeta, &full.Spec))
				got := failures(evaluator.EvaluatePod(at, &kept.ObjectMeta, &kept.Spec))
				g.Expect(got).To(Equal(want), "seed %d at %s", seed, at)
				if want == nil && version.Latest() {
					passed[level]++
				}
			}
		}
		for _, check := range checks {
			if !check.Versions[0].CheckPod(&full.ObjectMeta, &full.Spec).Allowed {
				neverFailed.Delete(check.ID)
			}
		}
	}
	g.Expect(neverFailed).To(BeEmpty(), "the generator does not vary what these checks read")
	g.Expect(passed).To(And(HaveLen(2), HaveEach(BeNumerically(">", 100))))
}
