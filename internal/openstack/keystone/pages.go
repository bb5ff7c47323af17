package keystone

import (
	"errors"
	"net/http"
)

// listAttempts bounds how often a listing starts again because its marker was deleted under it.
const listAttempts = 3

// AllPages joins the pages of a listing. page is given the marker, and returns the next one or "".
// Callers make markers from ids, because a service behind a path prefix gets its own links wrong.
func AllPages[Item any](page func(marker string) ([]Item, string, error)) ([]Item, error) {
	var all []Item
	for marker, attempt := "", 1; ; {
		items, next, err := page(marker)
		switch {
		case marker != "" && Status(err) == http.StatusNotFound && attempt < listAttempts:
			all, marker, attempt = nil, "", attempt+1
		case err != nil:
			return nil, err
		case next == "":
			return append(all, items...), nil
		case next == marker:
			return nil, errors.New("the listing repeats a page")
		default:
			all, marker = append(all, items...), next
		}
	}
}

// IgnoreNotFound returns nil for a 404, and any other error as it is.
func IgnoreNotFound(err error) error {
	if Status(err) == http.StatusNotFound {
		return nil
	}
	return err
}
