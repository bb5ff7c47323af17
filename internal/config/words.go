package config

import (
	"cmp"
	"fmt"
	"regexp"

	"go.yaml.in/yaml/v3"
)

const commandHint = "a program or one of its arguments, since no shell splits them"

var (
	idPattern = regexp.MustCompile(`^[a-z0-9-]+/[a-z0-9.-]+$`)
	anyWord   = regexp.MustCompile(``)
)

// words reads a list of plain values. Its errors do not repeat them, since a command may hold a password.
func words(into *[]string, pattern *regexp.Regexp, each string) reader {
	return func(node *yaml.Node) error {
		if node.Kind != yaml.SequenceNode && node.Tag != "!!null" {
			return fmt.Errorf("line %d: want a list such as [one, two], in which each item is %s", node.Line, each)
		}
		for _, item := range node.Content {
			item = cmp.Or(item.Alias, item)
			if item.Kind != yaml.ScalarNode || item.Tag == "!!null" || !pattern.MatchString(item.Value) {
				return fmt.Errorf("line %d: want %s", item.Line, each)
			}
			*into = append(*into, item.Value)
		}
		return nil
	}
}
