package snapshot

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/version"
)

var errNotKubernetes = errors.New(`this is not a Kubernetes object: want the output of "kubectl get -o yaml" or "-o json", or of "shakedown snapshot"`)

// A placedError has a line of the file.
type placedError struct {
	line  int
	cause error
}

func (e *placedError) Error() string { return fmt.Sprintf("line %d: %v", e.line, e.cause) }
func (e *placedError) Unwrap() error { return e.cause }

// at keeps a place that is already known, which is the more exact.
func at(line int, err error) error {
	if placed := new(placedError); err == nil || errors.As(err, &placed) {
		return err
	}
	return &placedError{line, err}
}

// A fragment is valid JSON, and the line of the file that it began on.
type fragment struct {
	json []byte
	line int
}

// A document is an object, a list or a snapshot. It takes its parts as they are parsed, so that a list is never whole in memory.
type document struct {
	into *collection
	line int
	// fields are the top-level ones except "items", as the inside of a JSON object.
	fields   []byte
	hasItems bool
	// itemType is what a typed list says of its items, which have no kind of their own. Until it does, they are held.
	itemType  metav1.TypeMeta
	held      []fragment
	heldBytes int
	kinds     sets.Set[string]
}

func (c *collection) newDocument(line int) *document {
	return &document{into: c, line: line, kinds: sets.New[string]()}
}

func (d *document) addField(key, value []byte) error {
	if len(d.fields) > 0 {
		d.fields = append(d.fields, ',')
	}
	d.fields = append(append(append(d.fields, key...), ':'), value...)
	if len(d.fields) > maxObjectBytes {
		return at(d.line, errObjectTooLarge)
	}
	return nil
}

func (d *document) withoutItems() []byte { return fmt.Appendf(nil, "{%s}", d.fields) }

// An outline tells what a document is. Its other fields are raw, since a kind that we do not know may use their names.
type outline struct {
	metav1.TypeMeta
	SchemaVersion json.RawMessage `json:"schemaVersion"`
	ClientVersion json.RawMessage `json:"clientVersion"`
	ServerVersion json.RawMessage `json:"serverVersion"`
}

func (d *document) outline() (outline, error) {
	var o outline
	if err := decode(d.withoutItems(), &o); err != nil {
		return o, err
	}
	if o.Kind == formatName && o.SchemaVersion != nil {
		var version int
		_ = json.Unmarshal(o.SchemaVersion, &version) // what is no number stays 0, and is refused
		return o, checkSchemaVersion(version)
	}
	return o, nil
}

func (d *document) beginItems() error {
	if d.hasItems {
		return errors.New(`"items" is given twice`)
	}
	d.hasItems = true
	o, err := d.outline()
	d.itemType = itemTypeOf(o.TypeMeta)
	return at(d.line, err)
}

func itemTypeOf(list metav1.TypeMeta) metav1.TypeMeta {
	if kind, isList := strings.CutSuffix(list.Kind, "List"); isList && kind != "" && list.APIVersion != "" {
		return metav1.TypeMeta{APIVersion: list.APIVersion, Kind: kind}
	}
	return metav1.TypeMeta{}
}

func (d *document) addItem(ctx context.Context, item fragment) error {
	if err := cmp.Or(ctx.Err(), d.into.countObject()); err != nil {
		return at(item.line, err)
	}
	var t metav1.TypeMeta
	_ = decode(item.json, &t) // what has no readable kind is judged with its list
	switch {
	case strings.HasSuffix(t.Kind, "List") && bytes.Contains(item.json, []byte(`"items"`)):
		return readParsed(ctx, item, d.into)
	case t.Kind != "":
		return at(item.line, d.addObject(t, item.json))
	case d.itemType.Kind != "":
		return at(item.line, d.addObject(d.itemType, item.json))
	}
	if d.heldBytes += len(item.json); d.heldBytes > maxHeldBytes {
		return at(item.line, errHeldTooMuch)
	}
	d.held = append(d.held, item)
	return nil
}

func (d *document) addObject(t metav1.TypeMeta, raw []byte) error {
	if t.APIVersion == "" {
		return fmt.Errorf(`the %.60s has no "apiVersion"`, t.Kind)
	}
	d.into.recognized++
	k := kindOf(t)
	if k == nil {
		if isGarbled(t) {
			return fmt.Errorf("%s has no kind %.60q: it is misspelled or cut short", t.APIVersion, t.Kind)
		}
		d.into.ignore(t)
		return nil
	}
	d.kinds.Insert(k.name)
	return d.into.add(k, t.APIVersion, raw)
}

// end is told the document's last line, which is where a cut one is at fault.
func (d *document) end(ctx context.Context, lastLine int) error {
	o, err := d.outline()
	if err := cmp.Or(ctx.Err(), err, d.into.countObject()); err != nil {
		return at(d.line, err)
	}
	isList := strings.HasSuffix(o.Kind, "List")
	switch {
	case o.Kind == formatName:
		if o.SchemaVersion == nil || !d.hasItems {
			return at(lastLine, errors.New(`the snapshot lacks "schemaVersion" or "items": it is cut short`))
		}
		return at(d.line, cmp.Or(d.addHeld(metav1.TypeMeta{}), d.into.addHeader(d.withoutItems())))
	case o.Kind == "" && o.APIVersion == "" && !d.hasItems:
		return at(d.line, d.into.addKubectlVersion(o))
	case d.hasItems && !isList && (o.Kind == "" || isBuiltIn(o.APIVersion) || len(d.kinds) > 0):
		return d.cutShort(lastLine)
	case o.Kind == "":
		return at(lastLine, fmt.Errorf(`the object from line %d ends without a "kind": it may be cut short`, d.line))
	case o.Kind == "Status" && o.APIVersion == "v1":
		return at(d.line, errors.New("this is an error from the API server, in place of the objects that were asked for"))
	case isList && d.hasItems:
		return at(d.line, d.endList(o.TypeMeta))
	case o.Kind == "List" || kindOf(itemTypeOf(o.TypeMeta)) != nil:
		return at(lastLine, fmt.Errorf(`the list from line %d has no "items": it is cut short`, d.line))
	}
	err = d.addObject(o.TypeMeta, d.withoutItems())
	d.markListed()
	return at(d.line, err)
}

func (d *document) cutShort(lastLine int) error {
	return at(lastLine, fmt.Errorf(`the list from line %d ends without "kind: List": it is cut short`, d.line))
}

func (d *document) endList(list metav1.TypeMeta) error {
	var page struct {
		Metadata metav1.ListMeta `json:"metadata"`
	}
	itemType := itemTypeOf(list)
	if k := kindOf(itemType); k != nil {
		d.kinds.Insert(k.name)
		if !k.namespaced { // a list of a namespaced kind may be that of one namespace
			d.into.whole.Insert(k.name)
		}
	}
	if err := cmp.Or(decode(d.withoutItems(), &page), d.addHeld(itemType)); err != nil {
		return err
	}
	if page.Metadata.Continue != "" && len(d.kinds) > 0 {
		return errors.New("the list is only one page of a longer one: get it without a limit")
	}
	d.markListed()
	return nil
}

// endArray ends a bare array of objects, as "jq .items" prints it.
func (d *document) endArray() error {
	if len(d.held) > 0 && len(d.kinds) == 0 {
		return at(d.held[0].line, errNotKubernetes)
	}
	d.markListed()
	return d.addHeld(metav1.TypeMeta{})
}

func (d *document) addHeld(itemType metav1.TypeMeta) error {
	for _, item := range d.held {
		if itemType.Kind == "" {
			return at(item.line, errors.New(`the item has no "kind"`))
		}
		if err := d.addObject(itemType, item.json); err != nil {
			return at(item.line, err)
		}
	}
	return nil
}

func (d *document) markListed() { d.into.listed.Insert(d.kinds.UnsortedList()...) }

// addKubectlVersion takes the output of "kubectl version", the only document with no kind that we read.
func (c *collection) addKubectlVersion(o outline) error {
	if o.ServerVersion == nil {
		if o.ClientVersion == nil {
			return errNotKubernetes
		}
		return nil
	}
	var server version.Info
	if err := decode(o.ServerVersion, &server); err != nil {
		return err
	}
	c.clues.statedVersion = cmp.Or(server.GitVersion, c.clues.statedVersion)
	return nil
}
