package userfile

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"
)

const noBreakSpace = "\u00a0"

// ErrNoBreakSpace is the error for YAML that is indented with no-break spaces, which the parser takes for part of a key.
var ErrNoBreakSpace = errors.New("there is a no-break space (U+00A0), as in text pasted from a web page: replace it with a space")

// HasNoBreakSpace reports whether a key that is not in quotes has a no-break space.
func HasNoBreakSpace(key *yaml.Node) bool {
	return key.Style == 0 && strings.Contains(key.Value, noBreakSpace)
}

// WithSpaceHint adds the likely cause to a parser's error, if the text has a no-break space. Nil stays nil.
func WithSpaceHint(err error, text []byte) error {
	if err != nil && bytes.Contains(text, []byte(noBreakSpace)) {
		return fmt.Errorf("%w; %w", err, ErrNoBreakSpace)
	}
	return err
}

func checkKeys(node *yaml.Node) error {
	for i, child := range node.Content {
		if node.Kind == yaml.MappingNode && i%2 == 0 && HasNoBreakSpace(child) {
			return fmt.Errorf("line %d: %w", child.Line, ErrNoBreakSpace)
		}
		if err := checkKeys(child); err != nil {
			return err
		}
	}
	return nil
}
