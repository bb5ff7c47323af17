package dryrun

import (
	"errors"
	"net/http"
	"regexp"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// An outcome is what the answer to a dry run says about the real creation.
type outcome int

const (
	admitted outcome = iota
	refused
	// notPermitted is about the user, and says nothing of the pod.
	notPermitted
	unanswered
	// failed means that the cluster cannot be asked at all.
	failed
)

// The API server gives these cases no reason of their own, so only its words tell them apart.
var (
	policyDenial  = regexp.MustCompile(`admission webhook "[^"]*" denied the request|ValidatingAdmissionPolicy '[^']*'.* denied request`)
	quotaExceeded = regexp.MustCompile(`^pods "[^"]*" is forbidden: exceeded quota: `)
)

func outcomeOf(err error) outcome {
	if err == nil {
		return admitted
	}
	answer, answered := errors.AsType[*apierrors.StatusError](err)
	if !answered {
		return failed
	}
	code, message := answer.ErrStatus.Code, answer.ErrStatus.Message
	switch {
	// A policy chooses its own status code, so this comes first.
	case policyDenial.MatchString(message):
		return refused
	// A StatefulSet's pod has the old pod's name, which is checked only after admission.
	case apierrors.IsAlreadyExists(err):
		return admitted
	// The old pod still counts against the quota, which the twin simulates. Quotas come last in admission, so all else has passed.
	case quotaExceeded.MatchString(message):
		return admitted
	case strings.Contains(message, `cannot create resource "pods"`):
		return notPermitted
	case strings.Contains(message, "does not support dry run"), strings.Contains(message, "status unknown for quota"):
		return unanswered
	case code == http.StatusUnauthorized:
		return failed
	case code == http.StatusForbidden, code == http.StatusUnprocessableEntity:
		return refused
	default:
		return unanswered
	}
}
