package binaries

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/shakedown/shakedown/internal/controlplane/release"
)

// searchLimit allows for the first search on a machine, which downloads the channel's index.
const searchLimit = 2 * time.Minute

var (
	errNoConda    = errors.New("no conda client is on PATH")
	errNotInConda = errors.New("conda-forge has no patch of it")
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

// searchConda returns the versions of 1.minor that conda-forge has.
func searchConda(ctx context.Context, minor uint) (versions []string, err error) {
	client := condaClient()
	if client == "" {
		return nil, errNoConda
	}
	ctx, cancel := context.WithTimeout(ctx, searchLimit)
	defer cancel()
	query := fmt.Sprint("kubernetes-server=1.", minor)
	output, err := exec.CommandContext(ctx, client, "search", "--json", "--override-channels", "--channel", "conda-forge", query).Output()
	type record struct {
		Version string `json:"version"`
	}
	// conda lists the records under the package's name, and micromamba under result.pkgs.
	var answer struct {
		ByName []record `json:"kubernetes-server"`
		Result struct {
			Packages []record `json:"pkgs"`
		} `json:"result"`
	}
	if err != nil || json.Unmarshal(output, &answer) != nil {
		return nil, fmt.Errorf("%s could not find it on conda-forge", client)
	}
	for _, found := range slices.Concat(answer.ByName, answer.Result.Packages) {
		versions = append(versions, found.Version)
	}
	return versions, nil
}

// installFromConda installs the programs below staging and returns their folder.
func installFromConda(ctx context.Context, wanted release.Release, programs []string, staging string, progress func(string)) (string, error) {
	client := condaClient()
	if client == "" {
		return "", errNoConda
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
