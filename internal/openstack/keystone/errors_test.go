package keystone

import (
	"net/http"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
)

func TestARefusalIsOneLineThatQuotesNoRequest(t *testing.T) {
	for body, want := range map[string]string{
		`{"overLimit": {"code": 413, "message": "quota exceeded"}}`:                                 "quota exceeded",
		`{"errors": [{"detail": "Invalid input for field 'env'.Value: '{'KEY': 'hunter2'}'. No"}]}`: "Invalid input for field 'env'.",
		`{"errors": [{"detail": "first\nOn instance: hunter2"}]}`:                                   "first",
		`<html>hunter2</html>`: "Bad Request",
	} {
		NewWithT(t).Expect(Refusal(Zun, http.StatusBadRequest, []byte(body))).To(MatchError("Zun answered 400: " + want))
	}
}

func TestAListingStartsAgainIfItsMarkerIsDeleted(t *testing.T) {
	items := []string{"a", "b", "c", "d", "e"}
	NewWithT(t).Expect(AllPages(func(marker string) ([]string, string, error) {
		items = slices.DeleteFunc(items, func(item string) bool { return item == "b" && marker == "b" })
		i := slices.Index(items, marker)
		if marker != "" && i < 0 {
			return nil, "", &Error{Status: http.StatusNotFound}
		}
		if rest := items[i+1:]; len(rest) < 2 {
			return rest, "", nil
		}
		return items[i+1 : i+3], items[i+2], nil
	})).To(Equal([]string{"a", "c", "d", "e"}))
}
