package snapshot

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	exactjson "sigs.k8s.io/json"
)

func unmarshalObject(k *kind, raw []byte) (Object, error) {
	if bytes.Count(raw, []byte("{")) > maxParts {
		return nil, errTooManyParts
	}
	if err := checkQuantities(k, raw); err != nil {
		return nil, err
	}
	o := k.empty()
	return o, unmarshal(raw, o)
}

// unmarshal reads JSON as the API server does, by exact case. It names a field of the wrong type without quoting the value.
func unmarshal[T any](raw []byte, into T) error {
	err := exactjson.UnmarshalCaseSensitivePreserveInts(raw, into)
	if mismatch := new(json.UnmarshalTypeError); errors.As(err, &mismatch) {
		found, _, _ := strings.Cut(mismatch.Value, " ")
		return fmt.Errorf("%s cannot be this %s", cmp.Or(mismatch.Field, "an object"), found)
	}
	return err
}

func describe(k *kind, raw []byte) string {
	var named struct {
		Metadata struct{ Namespace, Name string }
	}
	_ = json.Unmarshal(raw, &named) // whatever can be read of the name will do
	return strings.TrimSpace(fmt.Sprintf("%s %.320s", k.name, strings.TrimPrefix(named.Metadata.Namespace+"/"+named.Metadata.Name, "/")))
}
