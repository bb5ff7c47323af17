package dryrun

import (
	"io"
	"testing"

	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The answers that a real API server is easily made to give are in dryrun_test.go.
func TestOnlyADenialOfThePodIsARefusal(t *testing.T) {
	g := NewWithT(t)
	for _, each := range []struct {
		code    int32
		message string
		want    outcome
	}{
		{400, `admission webhook "policy.example" denied the request: no latest tag`, refused},
		{500, `admission webhook "policy.example" denied the request: exceeded quota: of ours`, refused},
		{400, `admission webhook "old.example" does not support dry run`, unanswered},
		{403, `pods "web-x" is forbidden: status unknown for quota: q, resources: pods`, unanswered},
		{429, "too many requests", unanswered},
		{401, "Unauthorized", failed},
	} {
		answer := &apierrors.StatusError{ErrStatus: metav1.Status{Code: each.code, Message: each.message}}
		g.Expect(outcomeOf(answer)).To(Equal(each.want), each.message)
	}
	g.Expect(outcomeOf(io.ErrUnexpectedEOF)).To(Equal(failed))
}
