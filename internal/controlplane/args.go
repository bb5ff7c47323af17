package controlplane

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// Flags maps a component's flags, without their dashes, to values.
type Flags map[string]string

// Args returns the flags as a command line.
func (f Flags) Args() []string {
	var args []string
	for _, name := range slices.Sorted(maps.Keys(f)) {
		args = append(args, "--"+name+"="+f[name])
	}
	return args
}

// With returns the flags overlaid by others.
func (f Flags) With(others Flags) Flags {
	merged := Flags{}
	maps.Copy(merged, f)
	maps.Copy(merged, others)
	return merged
}

var (
	flagPattern = regexp.MustCompile(`^--([a-zA-Z][\w-]*)(=.*)?$`)
	// Flags copied from a production manifest must not point a second controller manager at production.
	connectionFlags = []string{"kubeconfig", "authentication-kubeconfig", "authorization-kubeconfig", "master", "bind-address", "secure-port"}
	// Too many of the API server's flags name something to call for a list of those to be safe.
	apiServerFlags = []string{
		"enable-admission-plugins", "disable-admission-plugins", "feature-gates", "runtime-config", notReadyTolerationFlag, unreachableTolerationFlag,
	}
)

func parseManagerArgs(args []string) (Flags, error) {
	return parseArgs("--controller-manager-arg", args, func(name string) error {
		if slices.Contains(connectionFlags, name) {
			return errors.New("could reach another cluster or open a port: drop it")
		}
		return nil
	})
}

func parseAPIServerArgs(args []string) (Flags, error) {
	return parseArgs("--api-server-arg", args, func(name string) error {
		if !slices.Contains(apiServerFlags, name) {
			return errors.New("cannot be set: use one of --" + strings.Join(apiServerFlags, ", --"))
		}
		return nil
	})
}

func parseArgs(option string, args []string, objection func(name string) error) (Flags, error) {
	flags := Flags{}
	for _, arg := range args {
		match := flagPattern.FindStringSubmatch(arg)
		if match == nil {
			return nil, fmt.Errorf("%s: %q is not a flag: write %[1]s=--flag=value", option, arg)
		}
		name := strings.ReplaceAll(match[1], "_", "-") // Kubernetes takes either spelling
		value, hasValue := strings.CutPrefix(match[2], "=")
		if !hasValue {
			value = "true"
		}
		if err := objection(name); err != nil {
			return nil, fmt.Errorf("%s: --%s %w", option, name, err)
		}
		if _, repeated := flags[name]; repeated {
			return nil, fmt.Errorf("%s: --%s is given twice: give it once, with commas if it takes a list", option, name)
		}
		flags[name] = value
	}
	return flags, nil
}
