// Package decode cuts a stream of YAML or JSON into documents, and a list into its items, so that no list is whole in memory.
// It knows no kinds. Its errors name a line and never quote the input, which may hold a Secret.
package decode

import (
	"bufio"
	"errors"
	"fmt"
	"io"
)

// ErrNotKubernetes is the error for valid YAML or JSON that holds something else.
var ErrNotKubernetes = errors.New(`this is not a Kubernetes object: want the output of "kubectl get -o yaml" or "-o json", or of "shakedown snapshot"`)

// A Value is compact, valid JSON, with the line of the file that it began on.
type Value struct {
	JSON []byte
	Line int
}

// A Document receives the parts of one top-level object or array as they are parsed.
type Document interface {
	// AddField takes a top-level field other than "items".
	AddField(key string, value []byte) error
	// BeginItems comes before the items of an object's "items", even if there are none.
	BeginItems() error
	AddItem(item Value) error
	// CheckNotCut is called when a YAML document ends in its items, before the last one is parsed.
	CheckNotCut(lastLine int) error
	EndObject(lastLine int) error
	EndArray() error
}

// NewDocument returns the receiver of the document that begins on a line.
type NewDocument func(line int) Document

// Read reads any JSON documents at the start of a stream, and the rest as YAML.
func Read(unpacked io.Reader, newDocument NewDocument) error {
	text := openText(unpacked)
	for line := 1; ; {
		var err error
		line, err = skipBlankLines(text, line)
		if err != nil && !errors.Is(err, io.EOF) {
			return At(line, err)
		}
		if !startsWithJSON(text) {
			return readYAML(text, line, newDocument)
		}
		r := newJSONReader(text, line)
		if err := r.readDocument(newDocument(line)); err != nil {
			return err
		}
		line = r.line
	}
}

// skipBlankLines leaves the indentation of the next line, which counts in YAML.
func skipBlankLines(text *bufio.Reader, line int) (int, error) {
	for length := 1; length < bufferBytes; length++ {
		start, err := text.Peek(length)
		if err != nil || !isSpace(start[length-1]) {
			return line, err
		}
		if start[length-1] == '\n' {
			_, _ = text.Discard(length)
			line, length = line+1, 0
		}
	}
	return line, nil
}

func isSpace(b byte) bool { return b == ' ' || b == '\n' || b == '\t' || b == '\r' }

type lineError struct {
	line  int
	cause error
}

func (e *lineError) Error() string { return fmt.Sprintf("line %d: %v", e.line, e.cause) }
func (e *lineError) Unwrap() error { return e.cause }

// At adds a line to an error. One that already has a line keeps it, since that is the more exact. Nil stays nil.
func At(line int, err error) error {
	var known *lineError
	if err == nil || errors.As(err, &known) {
		return err
	}
	return &lineError{line, err}
}
