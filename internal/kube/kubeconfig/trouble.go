package kubeconfig

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"
)

const (
	answerLimit = 8 * time.Second
	// backOffLimit is how many seconds in a row we wait because we are told to.
	backOffLimit = 5
)

var errNoAnswer = fmt.Errorf("no answer in %s", answerLimit)

// Impatient returns settings under which a server that is silent, or throttles, is an error within seconds.
// The time that a credential plugin takes, perhaps to have someone log in, does not count.
func Impatient(config *rest.Config) *rest.Config {
	config = rest.CopyConfig(config)
	backedOff := new(atomic.Int64)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return impatient{next, backedOff} })
	return config
}

type impatient struct {
	next      http.RoundTripper
	backedOff *atomic.Int64
}

func (i impatient) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancelCause(request.Context())
	defer time.AfterFunc(answerLimit, func() { cancel(errNoAnswer) }).Stop()
	response, err := i.next.RoundTrip(request.WithContext(ctx))
	if err != nil {
		if errors.Is(context.Cause(ctx), errNoAnswer) {
			err = errNoAnswer
		}
		return nil, err
	}
	// The client tries again only where it finds that header.
	if seconds, err := strconv.ParseInt(response.Header.Get("Retry-After"), 10, 32); err != nil {
		i.backedOff.Store(0)
	} else if i.backedOff.Add(seconds) > backOffLimit {
		response.Header.Del("Retry-After")
	}
	return response, nil
}

// Explain names the cause of an error that is about the way to the cluster, and returns any other as it is.
func (c Context) Explain(config *rest.Config, err error) error {
	server := Server(config)
	failed, unanswered := errors.AsType[*url.Error](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case errors.Is(err, context.Canceled):
		return err
	case apierrors.IsUnauthorized(err) && c.OfPod:
		return fmt.Errorf("%s refuses the pod's token: its service account may have been deleted", server)
	case apierrors.IsUnauthorized(err), unanswered && strings.Contains(failed.Err.Error(), "remote error: tls"):
		return fmt.Errorf("%s refuses the credentials of the context %q: they may have expired, so log in again", server, c.Name)
	case apierrors.IsTooManyRequests(err):
		return fmt.Errorf("%s is throttling requests (429): try again when it is less busy", server)
	case untrusted:
		return fmt.Errorf("%s is not the server that the context %q trusts: %w", server, c.Name, failed.Err)
	case unanswered && strings.HasPrefix(failed.Err.Error(), "getting credentials"):
		return fmt.Errorf("the credential plugin of the context %q failed: %w", c.Name, failed.Err)
	case unanswered:
		return fmt.Errorf("cannot reach %s, of the context %q: %w", server, c.Name, failed.Err)
	default:
		return err
	}
}
