package snapshot

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
)

var (
	errJSONCut    = errors.New("the JSON ends in the middle: it is cut short")
	errJSONSyntax = errors.New("this is not valid JSON") // the library's message would quote the input
)

// A jsonReader cuts JSON into fields and items. Unlike json.Decoder it counts lines, and bounds a value before holding it.
type jsonReader struct {
	text *bufio.Reader
	line int
	into *collection
}

// readParsed reads a document that is already in memory.
func readParsed(ctx context.Context, parsed fragment, into *collection) error {
	r := jsonReader{bufio.NewReader(bytes.NewReader(parsed.json)), parsed.line, into}
	return r.readDocument(ctx)
}

func (r *jsonReader) readDocument(ctx context.Context) error {
	first, err := r.peek()
	d := r.into.newDocument(r.line)
	switch {
	case err != nil:
	case first == '[':
		if err = r.readItems(ctx, d); err == nil {
			err = d.endArray()
		}
	case first == '{':
		if err = r.readMembers('}', func() error { return r.readField(ctx, d) }); err == nil {
			err = d.end(ctx, r.line)
		}
	default:
		err = errNotKubernetes
	}
	return at(r.line, err)
}

func (r *jsonReader) readField(ctx context.Context, d *document) error {
	key, err := r.readValue()
	if err != nil {
		return err
	}
	if colon, err := r.take(); err != nil || colon != ':' || key.json[0] != '"' {
		return cmp.Or(err, errJSONSyntax)
	}
	isItems := string(key.json) == `"items"`
	if first, err := r.peek(); err != nil {
		return err
	} else if isItems && first == '[' {
		if err := d.beginItems(); err != nil {
			return err
		}
		return r.readItems(ctx, d)
	}
	value, err := r.readValue()
	switch {
	case err != nil:
		return err
	case isItems && string(value.json) == "null":
		return d.beginItems()
	default:
		return d.addField(key.json, value.json)
	}
}

func (r *jsonReader) readItems(ctx context.Context, d *document) error {
	return r.readMembers(']', func() error {
		item, err := r.readValue()
		if err != nil {
			return err
		}
		return d.addItem(ctx, item)
	})
}

// readMembers reads from an opening bracket to its closing one.
func (r *jsonReader) readMembers(closing byte, readMember func() error) error {
	_, _ = r.take() // the caller has seen the bracket
	if next, err := r.peek(); err != nil || next == closing {
		_, _ = r.take()
		return err
	}
	for {
		if err := readMember(); err != nil {
			return err
		}
		switch next, err := r.take(); {
		case err != nil || next == closing:
			return err
		case next != ',':
			return errJSONSyntax
		}
	}
}

func (r *jsonReader) readValue() (fragment, error) {
	if _, err := r.peek(); err != nil {
		return fragment{}, err
	}
	value := fragment{line: r.line}
	var extent valueExtent
	for ended := false; !ended; {
		if _, err := r.text.Peek(1); err != nil {
			return value, cutIfEnded(err)
		}
		chunk, _ := r.text.Peek(r.text.Buffered())
		var length int
		length, ended = extent.advance(chunk)
		value.json = append(value.json, chunk[:length]...)
		r.line += bytes.Count(chunk[:length], []byte("\n"))
		_, _ = r.text.Discard(length)
		switch {
		case extent.depth > maxDepth:
			return value, errTooDeep
		case len(value.json) > maxObjectBytes:
			return value, at(value.line, errObjectTooLarge)
		}
	}
	// Two thirds of kubectl's JSON is indentation, which each later pass would scan again.
	var compact bytes.Buffer
	if json.Compact(&compact, value.json) != nil {
		return value, syntaxErrorIn(value)
	}
	return fragment{compact.Bytes(), value.line}, nil
}

func syntaxErrorIn(value fragment) error {
	line := value.line
	if syntax := new(json.SyntaxError); errors.As(json.Unmarshal(value.json, new(json.RawMessage)), &syntax) {
		line += bytes.Count(value.json[:max(syntax.Offset-1, 0)], []byte("\n"))
	}
	return at(line, errJSONSyntax)
}

// A valueExtent finds where a JSON value ends.
type valueExtent struct {
	depth             int
	inString, escaped bool
}

func (e *valueExtent) advance(chunk []byte) (length int, ended bool) {
	for i, b := range chunk {
		switch {
		case e.inString && b == '\n': // a quote is missing, and the syntax check will say where
			return i + 1, true
		case e.escaped:
			e.escaped = false
		case e.inString:
			e.escaped, e.inString = b == '\\', b != '"'
			if !e.inString && e.depth == 0 {
				return i + 1, true
			}
		case b == '"':
			e.inString = true
		case b == '{' || b == '[':
			if e.depth++; e.depth > maxDepth {
				return i, true
			}
		case e.depth == 0 && (b == '}' || b == ']' || b == ',' || isSpace(b)):
			return i, true
		case b == '}' || b == ']':
			if e.depth--; e.depth == 0 {
				return i + 1, true
			}
		}
	}
	return len(chunk), false
}

// peek skips white space, and returns the byte after it.
func (r *jsonReader) peek() (byte, error) {
	for {
		b, err := r.text.ReadByte()
		switch {
		case err != nil:
			return 0, cutIfEnded(err)
		case b == '\n':
			r.line++
		case !isSpace(b):
			return b, r.text.UnreadByte()
		}
	}
}

func (r *jsonReader) take() (byte, error) {
	if _, err := r.peek(); err != nil {
		return 0, err
	}
	return r.text.ReadByte()
}

func isSpace(b byte) bool { return b == ' ' || b == '\n' || b == '\t' || b == '\r' }

func cutIfEnded(err error) error {
	if errors.Is(err, io.EOF) {
		return errJSONCut
	}
	return err
}
