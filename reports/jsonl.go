package reports

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

type historyHeader struct {
	SchemaVersion int `json:"schemaVersion"`
}

// WriteHistoryHeader writes the first line of history.jsonl.
func WriteHistoryHeader(w io.Writer) error {
	return json.NewEncoder(w).Encode(historyHeader{SchemaVersion})
}

// WriteJSONL writes the entries, one to a line. A file starts with WriteHistoryHeader.
func (h History) WriteJSONL(w io.Writer) error {
	encoder := json.NewEncoder(w)
	for _, entry := range h {
		if err := encoder.Encode(entry); err != nil {
			return err
		}
	}
	return nil
}

// ReadHistory reads a history.jsonl written by this release or an earlier one.
func ReadHistory(r io.Reader) (History, error) {
	var history History
	if err := ScanHistory(r, func(entry Entry) { history = append(history, entry) }); err != nil {
		return nil, err
	}
	return history, nil
}

// ScanHistory is ReadHistory for a file too long to hold: it hands over one entry at a time.
func ScanHistory(r io.Reader, visit func(Entry)) error {
	decoder := json.NewDecoder(r)
	var header historyHeader
	if err := decoder.Decode(&header); err != nil {
		return fmt.Errorf("not a history: %w", err)
	}
	if err := checkVersion(header.SchemaVersion); err != nil {
		return err
	}
	for line := 2; ; line++ {
		var entry Entry
		switch err := decoder.Decode(&entry); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return fmt.Errorf("line %d: %w", line, err)
		}
		visit(entry)
	}
}
