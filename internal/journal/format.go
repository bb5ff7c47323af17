package journal

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
)

const schemaVersion = 1

type stored struct {
	SchemaVersion int      `json:"schemaVersion"`
	Entries       []*Entry `json:"entries"`
}

// Encode returns the entries, oldest first, as they are stored in a cluster.
func Encode(entries []*Entry) (string, error) {
	text, err := json.Marshal(stored{schemaVersion, entries})
	return string(text), err
}

// Decode reads what Encode wrote.
func Decode(text string) ([]*Entry, error) {
	var journal stored
	switch err := json.Unmarshal([]byte(text), &journal); {
	case journal.SchemaVersion > schemaVersion:
		return nil, fmt.Errorf("its schemaVersion is %d, and this release reads %d: use the release that wrote it", journal.SchemaVersion, schemaVersion)
	case err != nil:
		return nil, fmt.Errorf("it is damaged: %w", err)
	case journal.SchemaVersion < 1 || slices.Contains(journal.Entries, nil):
		return nil, errors.New("it is damaged: it has no schemaVersion, or an empty entry")
	default:
		return journal.Entries, nil
	}
}
