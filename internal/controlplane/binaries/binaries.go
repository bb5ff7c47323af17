// Package binaries finds, fetches and caches Kubernetes programs.
package binaries

import (
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/shakedown/shakedown/internal/controlplane/release"
)

// The programs of a control plane.
const (
	APIServer         = "kube-apiserver"
	ControllerManager = "kube-controller-manager"
	Scheduler         = "kube-scheduler"
)

var controlPlane = []string{APIServer, ControllerManager, Scheduler}

// A Set is a folder of programs from one release.
type Set struct {
	Folder  string
	Release release.Release
}

// Path returns the path of one of the set's programs.
func (s Set) Path(program string) string { return filepath.Join(s.Folder, program) }

// ControlPlane returns the control plane programs: from folder if one is named, otherwise as FetchControlPlane does.
// The version is what release.ParseRequest reads. An empty one means the folder's own, or the default.
func ControlPlane(ctx context.Context, version, folder string, progress func(string)) (Set, error) {
	wanted, err := release.ParseRequest(version)
	if err != nil {
		return Set{}, err
	}
	if folder == "" {
		return FetchControlPlane(ctx, wanted, progress)
	}
	if err := supported(runtime.GOOS); err != nil {
		return Set{}, err
	}
	set, err := inspect(ctx, folder)
	if err != nil {
		return Set{}, err
	}
	if version != "" && !wanted.Accepts(set.Release) {
		return Set{}, fmt.Errorf("%s holds Kubernetes %s, not %s: ask for that release, or name another folder", folder, set.Release, wanted)
	}
	return set, nil
}

// FetchControlPlane fetches the patch that is named, or if the request allows it, the newest that can be had.
func FetchControlPlane(ctx context.Context, wanted release.Request, progress func(string)) (Set, error) {
	if err := supported(runtime.GOOS); err != nil {
		return Set{}, err
	}
	return firstAvailable(ctx, wanted, func(candidate release.Release) (Set, error) { return Fetch(ctx, candidate, controlPlane, progress) })
}

func supported(system string) error {
	if system != "linux" {
		return fmt.Errorf("the embedded cluster needs Linux, since Kubernetes publishes no control plane for %s: use --cluster kind", system)
	}
	return nil
}

// inspect asks each program in a user's folder for its release.
func inspect(ctx context.Context, folder string) (Set, error) {
	absolute, err := filepath.Abs(folder)
	if err != nil {
		return Set{}, err
	}
	set := Set{Folder: absolute}
	for i, program := range controlPlane {
		output, err := exec.CommandContext(ctx, set.Path(program), "--version").Output()
		if err != nil {
			return Set{}, fmt.Errorf("cannot run %s (%w): --binaries takes a folder with %s", program, err, strings.Join(controlPlane, ", "))
		}
		found, err := release.Parse(strings.TrimPrefix(cmp.Or(strings.TrimSpace(string(output)), "nothing"), "Kubernetes "))
		if err != nil {
			return Set{}, fmt.Errorf("%s: %w", set.Path(program), err)
		}
		if i > 0 && found.String() != set.Release.String() {
			return Set{}, fmt.Errorf("%s mixes releases (%s is %s, %s is %s): use programs of one release", folder, APIServer, set.Release, program, found)
		}
		set.Release = found
	}
	return set, nil
}
