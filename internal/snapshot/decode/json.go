package decode

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strings"
)

var (
	errJSONCut    = errors.New("the JSON ends in the middle: it is cut short")
	errJSONSyntax = errors.New("this is not valid JSON") // the library's message would quote the input
	newline       = []byte("\n")
)

// Reread hands a value that is already in memory, such as a list inside a list, to a document.
func Reread(value Value, into Document) error {
	return inMemory(value).readDocument(into)
}

func inMemory(value Value) *jsonReader {
	return newJSONReader(bufio.NewReader(bytes.NewReader(value.JSON)), value.Line)
}

// startsWithJSON reports whether text opens an object or an array, and the JSON parser accepts its first key. It refuses one in YAML's flow style.
func startsWithJSON(text *bufio.Reader) bool {
	start, _ := text.Peek(256)
	tokens := json.NewDecoder(bytes.NewReader(start))
	for opened := false; ; opened = true {
		token, err := tokens.Token()
		if token != json.Delim('{') && token != json.Delim('[') {
			return opened && !errors.As(err, new(*json.SyntaxError))
		}
	}
}

// A jsonReader reads one document with a json.Decoder. It is also that decoder's input, in order to count lines,
// to limit the size of a value before it is held, and to leave in the text what the decoder has read ahead.
type jsonReader struct {
	decoder *json.Decoder
	text    *bufio.Reader
	readErr error
	// The offsets, from the start of the document, up to which text was given to the decoder, discarded, and parsed.
	given, discarded, parsed int64
	// line is the one at discarded, and parsedLine the one at parsed.
	line, parsedLine int
}

func newJSONReader(text *bufio.Reader, line int) *jsonReader {
	r := &jsonReader{text: text, line: line, parsedLine: line}
	r.decoder = json.NewDecoder(r)
	return r
}

// Read is called only once the decoder has scanned all that it was given.
func (r *jsonReader) Read(p []byte) (int, error) {
	r.discardTo(r.given)
	if r.given-r.parsed > MaxObjectBytes {
		r.readErr = At(r.parsedLine, ErrObjectTooLarge)
	}
	if r.readErr == nil {
		_, r.readErr = r.text.Peek(1)
	}
	if r.readErr != nil {
		return 0, r.readErr
	}
	chunk, _ := r.text.Peek(r.text.Buffered())
	n := copy(p, chunk)
	r.given += int64(n)
	return n, nil
}

func (r *jsonReader) discardTo(offset int64) {
	chunk, _ := r.text.Peek(int(max(0, offset-r.discarded)))
	r.line += bytes.Count(chunk, newline)
	n, _ := r.text.Discard(len(chunk))
	r.discarded += int64(n)
}

func (r *jsonReader) readDocument(d Document) error {
	first, err := r.token()
	switch {
	case err != nil:
	case first == json.Delim('['):
		if err = r.readItems(d); err == nil {
			err = d.EndArray()
		}
	case first == json.Delim('{'):
		if err = r.readFields(d); err == nil {
			err = d.EndObject(r.line)
		}
	default:
		err = ErrNotKubernetes
	}
	return At(r.line, err)
}

// readMembers reads from after an opening bracket to after its closing one.
func (r *jsonReader) readMembers(readMember func() error) error {
	for r.decoder.More() {
		if err := readMember(); err != nil {
			return err
		}
	}
	_, err := r.token()
	return err
}

func (r *jsonReader) readFields(d Document) error {
	return r.readMembers(func() error {
		key, err := r.token()
		if err != nil {
			return err
		}
		if key == "items" {
			return r.readItemsField(d)
		}
		value, err := r.value()
		if err != nil {
			return err
		}
		name, _ := key.(string) // the decoder accepts no other key
		return d.AddField(name, value.JSON)
	})
}

// readItemsField drops a value that is no list, which only a custom kind can have.
func (r *jsonReader) readItemsField(d Document) error {
	first, err := r.token()
	switch {
	case err != nil:
		return err
	case first == nil:
		return d.BeginItems()
	case first == json.Delim('['):
		if err := d.BeginItems(); err != nil {
			return err
		}
		return r.readItems(d)
	case first == json.Delim('{'):
		return r.readMembers(r.skipField)
	}
	return nil
}

func (r *jsonReader) skipField() error {
	if _, err := r.token(); err != nil {
		return err
	}
	_, err := r.value()
	return err
}

func (r *jsonReader) readItems(d Document) error {
	return r.readMembers(func() error {
		item, err := r.value()
		if err != nil {
			return err
		}
		return d.AddItem(item)
	})
}

func (r *jsonReader) token() (json.Token, error) {
	token, err := r.decoder.Token()
	return token, r.advance(err)
}

func (r *jsonReader) value() (Value, error) {
	var raw json.RawMessage
	if err := r.advance(r.decoder.Decode(&raw)); err != nil {
		return Value{}, err
	}
	line := r.line - bytes.Count(raw, newline)
	if len(raw) > MaxObjectBytes {
		return Value{}, At(line, ErrObjectTooLarge)
	}
	// Two thirds of kubectl's JSON is indentation, which each later pass would scan again.
	var compact bytes.Buffer
	_ = json.Compact(&compact, raw) // the decoder has checked it
	if isTooDeep(compact.Bytes()) {
		return Value{}, At(line, errTooDeep)
	}
	return Value{compact.Bytes(), line}, nil
}

// advance moves past what the decoder has just parsed, or explains its error.
func (r *jsonReader) advance(err error) error {
	switch {
	case err == nil:
		r.discardTo(r.decoder.InputOffset())
		r.parsed, r.parsedLine = r.discarded, r.line
		return nil
	case errors.Is(r.readErr, io.EOF):
		return errJSONCut
	case r.readErr != nil:
		return r.readErr
	case strings.Contains(err.Error(), "exceeded max depth"):
		return At(r.parsedLine, errTooDeep)
	default:
		return At(r.lineOf(err), errJSONSyntax)
	}
}

// lineOf parses the failed value again, since the offset in a decoder's syntax error leaves out the tokens before it.
func (r *jsonReader) lineOf(failure error) int {
	r.discardTo(r.given)
	rest, _ := io.ReadAll(r.decoder.Buffered())
	rest = bytes.TrimLeft(rest, " \t\r\n")
	var again *json.SyntaxError
	if errors.As(json.Unmarshal(rest, new(json.RawMessage)), &again) && again.Error() == failure.Error() {
		rest = rest[again.Offset-1:]
	}
	return r.line - bytes.Count(rest, newline)
}

func isTooDeep(valid []byte) bool {
	depth, inString := 0, false
	for i := 0; i < len(valid) && depth <= maxDepth; i++ {
		switch b := valid[i]; {
		case b == '\\':
			i++
		case b == '"':
			inString = !inString
		case inString:
		case b == '{' || b == '[':
			depth++
		case b == '}' || b == ']':
			depth--
		}
	}
	return depth > maxDepth
}
