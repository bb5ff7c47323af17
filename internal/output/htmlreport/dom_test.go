package htmlreport_test

import (
	"fmt"
	"slices"
	"strings"

	. "github.com/onsi/gomega"
	"golang.org/x/net/html"
)

// An element is a part of a page, as a browser would parse it.
type element struct{ *html.Node }

func parse(g Gomega, page string) element {
	root, err := html.Parse(strings.NewReader(page))
	g.Expect(err).NotTo(HaveOccurred())
	return element{root}
}

func (e element) attribute(name string) string {
	if i := slices.IndexFunc(e.Attr, func(a html.Attribute) bool { return a.Key == name }); i >= 0 {
		return e.Attr[i].Val
	}
	return ""
}

// matches takes a tag, classes or both, as in CSS.
func (e element) matches(selector string) bool {
	parts, classes := strings.Split(selector, "."), strings.Fields(e.attribute("class"))
	return e.Type == html.ElementNode && (parts[0] == "" || parts[0] == e.Data) &&
		!slices.ContainsFunc(parts[1:], func(class string) bool { return !slices.Contains(classes, class) })
}

// all takes selectors with spaces between them, each for a descendant of the one before.
func (e element) all(path string) (found []element) {
	selector, rest, deeper := strings.Cut(path, " ")
	for node := range e.Descendants() {
		switch each := (element{node}); {
		case !each.matches(selector):
		case deeper:
			found = append(found, each.all(rest)...)
		default:
			found = append(found, each)
		}
	}
	return found
}

func (e element) rawText() string {
	var text strings.Builder
	for node := range e.Descendants() {
		if node.Type == html.TextNode {
			text.WriteString(node.Data)
		}
	}
	return text.String()
}

func (e element) text() string { return strings.Join(strings.Fields(e.rawText()), " ") }

func (e element) texts(path string) (texts []string) {
	for _, each := range e.all(path) {
		texts = append(texts, each.text())
	}
	return texts
}

// shapes words each bar as its last class and the percentages at which it begins and ends.
func (e element) shapes() (shapes []string) {
	for _, each := range e.all("i") {
		var left, width float64
		if _, err := fmt.Sscanf(each.attribute("style"), "left:%g%%;width:%g%%", &left, &width); err == nil {
			class := each.attribute("class")
			shapes = append(shapes, fmt.Sprintf("%s %.0f-%.0f", class[strings.LastIndex(class, " ")+1:], left, left+width))
		}
	}
	return shapes
}

// rows has a line for each row of the timelines.
func (e element) rows() (rows []string) {
	for _, row := range e.all(".row") {
		rows = append(rows, row.texts(".label")[0]+": "+strings.Join(row.shapes(), ", "))
	}
	return rows
}

// badges has the tone and the word of each.
func (e element) badges(path string) (badges []string) {
	for _, each := range e.all(path + " .badge") {
		badges = append(badges, strings.TrimPrefix(each.attribute("class"), "badge ")+" "+each.text())
	}
	return badges
}
