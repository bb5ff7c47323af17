package binaries

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/shakedown/shakedown/internal/controlplane/release"
)

// condaClient returns the first that is on PATH, or "".
func condaClient() string {
	for _, client := range []string{"micromamba", "mamba", "conda"} {
		if _, err := exec.LookPath(client); err == nil {
			return client
		}
	}
	return ""
}

// installFromConda installs the programs below staging and returns their folder.
func installFromConda(ctx context.Context, wanted release.Release, programs []string, staging string, progress func(string)) (string, error) {
	client := condaClient()
	if client == "" {
		return "", errors.New("no conda client is on PATH")
	}
	prefix := filepath.Join(staging, "conda")
	args := []string{
		"create", "--yes", "--quiet", "--no-deps", "--prefix", prefix,
		"--override-channels", "--channel", "conda-forge", "kubernetes-server==" + wanted.Number(),
	}
	if slices.ContainsFunc(programs, func(program string) bool { return !slices.Contains(controlPlane, program) }) {
		args = append(args, "kubernetes-node=="+wanted.Number(), "kubernetes-client=="+wanted.Number())
	}
	progress(fmt.Sprintf("installing Kubernetes %s from conda-forge with %s", wanted, client))
	// The client's output stays out of errors: channel addresses can carry tokens.
	if err := exec.CommandContext(ctx, client, args...).Run(); err != nil {
		return "", fmt.Errorf("%s could not install it from conda-forge", client)
	}
	installed := Set{Folder: filepath.Join(prefix, "bin")}
	if missing := installed.missing(programs); len(missing) > 0 {
		return "", fmt.Errorf("conda-forge's package lacks %s", missing[0])
	}
	return installed.Folder, nil
}
