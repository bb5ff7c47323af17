package lifecycle

import (
	"context"
	"errors"
	"net/http"

	. "github.com/onsi/gomega"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	ctrlclient "sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/shakedown/shakedown/clusters"
	"github.com/shakedown/shakedown/framework"
)

var _ = framework.Spec("lifecycle/rejected-requests", "a bad token, no permission and an invalid pod each store nothing").
	OnOneNode().
	Run(func(ctx context.Context, f *framework.Fixture) {
		valid := f.PodSpec(ctx, "valid")
		create := func(config *rest.Config, name string, spec corev1.PodSpec) int {
			client, err := kubernetes.NewForConfig(config)
			f.Must(err, "make a client")
			pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: spec}
			var status int
			err = client.CoreV1().RESTClient().Post().Namespace(f.Namespace).Resource("pods").Body(pod).Do(ctx).StatusCode(&status).Error()
			if status == 0 {
				f.Must(err, "reach the API server")
			}
			return status
		}
		admin := f.Client.RESTConfig()
		bearing := func(token string) *rest.Config {
			config := rest.AnonymousClientConfig(admin)
			config.BearerToken = token
			return config
		}

		f.By("a token that nobody issued")
		Expect(create(bearing("not-a-token"), "unauthenticated", valid)).To(Equal(http.StatusUnauthorized), "want 401 for a bad token")

		f.By("a real token with no permissions")
		status := create(bearing(defaultAccountToken(ctx, f)), "unauthorized", valid)
		if status == http.StatusUnauthorized && !f.Has(clusters.Own) {
			f.Must(errors.New("it got 401, so an authenticating proxy is in the way, or such tokens are broken"), "use a service account's token")
		}
		Expect(status).To(Equal(http.StatusForbidden), "want 403 without permission")

		f.By("an invalid manifest")
		misnamed := *valid.DeepCopy()
		misnamed.Containers[0].Name = "Not_A_Name"
		Expect(create(admin, "invalid", misnamed)).To(Equal(http.StatusUnprocessableEntity), "want 422 for an invalid pod")

		f.Control("the same pod, valid and permitted, is stored", func() {
			Expect(create(admin, "accepted", valid)).To(Equal(http.StatusCreated), "want 201")
		})
		for _, name := range []string{"unauthenticated", "unauthorized", "invalid"} {
			err := f.Client.Resources().Get(ctx, name, f.Namespace, &corev1.Pod{})
			f.Must(ctrlclient.IgnoreNotFound(err), "look for "+name)
			Expect(err).To(HaveOccurred(), "want nothing stored, got the %s pod", name)
		}
	})

func defaultAccountToken(ctx context.Context, f *framework.Fixture) string {
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: "default", Namespace: f.Namespace}}
	request := &authenticationv1.TokenRequest{}
	f.Must(f.Client.Resources().GetControllerRuntimeClient().SubResource("token").Create(ctx, account, request), "request a token")
	return request.Status.Token
}
