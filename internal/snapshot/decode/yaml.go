package decode

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"go.yaml.in/yaml/v3"

	"github.com/shakedown/shakedown/internal/host/userfile"
)

// A yamlReader cuts YAML by its indentation into pieces that parse alone: each item of a list, and what lies around them.
// The parser can only build a whole document, which for a large cluster would take tens of gigabytes.
type yamlReader struct {
	newDocument NewDocument
	parser      yamlParser
	line        int

	document  Document
	piece     []byte
	pieceLine int
	state     yamlState
	// itemIndent is the column of the items' dashes.
	itemIndent    int
	isArray       bool
	hasKeys       bool
	hasAPIVersion bool
	// earlyKeys is the place of the piece's last top-level keys, if they all sort before "apiVersion".
	earlyKeys *place
}

type place struct{ offset, line int }

type yamlState int

const (
	inFields yamlState = iota
	afterItemsKey
	inItems
)

func readYAML(text *bufio.Reader, firstLine int, newDocument NewDocument) (err error) {
	r := yamlReader{newDocument: newDocument, line: firstLine - 1}
	var line []byte
	for {
		line, err = readLine(text, line[:0])
		if len(line) == 0 && errors.Is(err, io.EOF) {
			return At(r.line, r.endDocument(r.line))
		}
		r.line++
		if err == nil || errors.Is(err, io.EOF) {
			err = r.addLine(line)
		}
		if err != nil {
			return At(r.line, err)
		}
	}
}

func readLine(text *bufio.Reader, line []byte) ([]byte, error) {
	for {
		part, err := text.ReadSlice('\n')
		line = append(line, part...)
		if len(line) > MaxObjectBytes {
			return line, ErrObjectTooLarge
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return line, err
		}
	}
}

func (r *yamlReader) addLine(line []byte) error {
	content := bytes.TrimLeft(line, " ")
	indent := len(line) - len(content)
	switch {
	case isBlank(content):
		if len(r.piece) == 0 {
			return nil
		}
		return r.extendPiece(line)
	case indent == 0 && (startsWithWord(line, "---") || startsWithWord(line, "...")):
		if err := r.endDocument(r.line - 1); err != nil || isBlank(line[3:]) {
			return err
		}
		r.document = r.newDocument(r.line)
		return r.extendPiece(line[3:])
	case r.document == nil && line[0] == '%':
		return nil
	case indent == 0 && startsWithWord(line, "apiVersion:"):
		// kubectl's outputs, appended to one file, have nothing between them.
		if r.hasAPIVersion {
			if err := r.beginAppendedDocument(); err != nil {
				return err
			}
		}
		r.hasAPIVersion = true
	}
	if err := r.addContent(line, indent); err != nil {
		return err
	}
	switch {
	case indent > 0 || line[0] == '-':
	case string(line) >= "apiVersion":
		r.earlyKeys = nil
	case r.earlyKeys == nil:
		r.earlyKeys = &place{len(r.piece) - len(line), r.line}
	}
	return nil
}

// beginAppendedDocument is called at a second "apiVersion". kubectl sorts keys, so the new document
// began earlier if it has a key such as a StorageClass's "allowedTopologies".
func (r *yamlReader) beginAppendedDocument() error {
	if r.earlyKeys == nil || r.state != inFields {
		return r.endDocument(r.line - 1)
	}
	start := *r.earlyKeys
	moved := bytes.Clone(r.piece[start.offset:])
	r.piece = r.piece[:start.offset]
	err := r.endDocument(start.line - 1)
	r.document, r.piece, r.pieceLine = r.newDocument(start.line), moved, start.line
	return err
}

func (r *yamlReader) addContent(line []byte, indent int) error {
	isItem := startsWithWord(line[indent:], "-")
	if r.document == nil {
		r.document = r.newDocument(r.line)
		r.isArray = isItem
		if isItem {
			r.state = afterItemsKey
		}
	}
	var err error
	switch {
	case r.state == afterItemsKey && isItem:
		r.piece, r.earlyKeys, r.state, r.itemIndent = r.piece[:0], nil, inItems, indent
		r.hasKeys = true
		err = r.document.BeginItems()
	case r.state == afterItemsKey:
		r.state = inFields
	case r.state == inItems && isItem && indent == r.itemIndent:
		err = r.endPiece()
	case r.state == inItems && indent == 0 && line[0] != '\t':
		if r.isArray {
			return errors.New("a list ends here that never began: the top of the file is missing")
		}
		err = r.endPiece()
		r.state = inFields
	}
	rest, isKey := bytes.CutPrefix(line, []byte("items:"))
	if err == nil && isKey && isBlank(rest) {
		err = r.endPiece()
		r.state = afterItemsKey
	}
	if err != nil {
		return err
	}
	return r.extendPiece(line)
}

func (r *yamlReader) extendPiece(line []byte) error {
	if len(r.piece) == 0 {
		r.pieceLine = r.line
	}
	r.piece = append(r.piece, line...)
	if len(r.piece) > MaxObjectBytes {
		return At(r.pieceLine, ErrObjectTooLarge)
	}
	return nil
}

func (r *yamlReader) endPiece() error {
	if len(r.piece) == 0 {
		return nil
	}
	root, err := r.parser.parse(r.piece, r.pieceLine)
	if err == nil && root.Kind == yaml.ScalarNode && root.Tag != "!!null" {
		err = ErrNotKubernetes
	}
	err = userfile.WithSpaceHint(At(r.pieceLine, err), r.piece)
	r.piece, r.earlyKeys = r.piece[:0], nil
	switch {
	case err != nil:
		return err
	case root.Kind == yaml.SequenceNode:
		r.isArray = r.isArray || r.state != inItems
		return r.addItems(root)
	case root.Kind == yaml.MappingNode:
		return r.addFields(root)
	case root.Tag == "!!null":
		return nil
	default:
		return At(r.pieceLine, ErrNotKubernetes)
	}
}

func (r *yamlReader) addItems(sequence *yaml.Node) error {
	for _, node := range sequence.Content {
		item, err := r.parser.toJSON(node)
		if err != nil {
			return err
		}
		if err := r.document.AddItem(item); err != nil {
			return err
		}
	}
	return nil
}

func (r *yamlReader) addFields(mapping *yaml.Node) error {
	fields, err := r.parser.toJSON(mapping)
	if err != nil {
		return err
	}
	r.hasKeys = r.hasKeys || len(mapping.Content) > 0
	parsed := inMemory(fields)
	_, _ = parsed.token() // the opening brace
	return At(fields.Line, parsed.readFields(r.document))
}

func (r *yamlReader) endDocument(lastLine int) error {
	if r.document == nil {
		return nil
	}
	if r.state == inItems && !r.isArray {
		// The last item is probably broken too, but this is the cause.
		if err := r.document.CheckNotCut(lastLine); err != nil {
			return err
		}
	}
	err := r.endPiece()
	switch d := r.document; {
	case err != nil:
	case r.isArray:
		err = d.EndArray()
	case r.hasKeys:
		err = d.EndObject(lastLine)
	}
	r.parser.forgetAnchors()
	*r = yamlReader{newDocument: r.newDocument, parser: r.parser, line: r.line, piece: r.piece}
	return err
}

// isBlank is false for a comment that a lone carriage return ends, since the parser reads on after it.
func isBlank(text []byte) bool {
	text = bytes.Trim(text, " \t\r\n")
	return len(text) == 0 || text[0] == '#' && bytes.IndexByte(text, '\r') < 0
}

func startsWithWord(text []byte, word string) bool {
	rest, found := bytes.CutPrefix(text, []byte(word))
	return found && (len(rest) == 0 || isSpace(rest[0]))
}
