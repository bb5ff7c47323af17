package binaries

import (
	"context"
	"fmt"
	"io"
	"runtime"

	"github.com/shakedown/shakedown/internal/controlplane/release"
)

// Locate says which release ControlPlane would get and from where, or why it could not. It fetches no program.
func Locate(ctx context.Context, wanted release.Request) (string, error) {
	if err := supported(runtime.GOOS); err != nil {
		return "", err
	}
	return firstAvailable(ctx, wanted, func(candidate release.Release) (string, error) {
		source, err := locate(ctx, candidate)
		return fmt.Sprintf("Kubernetes %s %s", candidate, source), err
	})
}

func locate(ctx context.Context, wanted release.Release) (string, error) {
	set, err := cached(wanted)
	if err != nil {
		return "", err
	}
	if len(set.missing(controlPlane)) == 0 {
		if _, err := inspect(ctx, set.Folder); err != nil {
			return "", fmt.Errorf("the programs in %s do not run: remove that folder, or set %s to one that programs may run from", set.Folder, cacheVariable)
		}
		return "is in " + set.Folder, nil
	}
	lock, _, err := tryLockCache(set)
	if err != nil {
		return "", err
	}
	_ = lock.Close()
	if client := condaClient(); client != "" {
		return "will be installed from conda-forge with " + client + ", or else downloaded", nil
	}
	site, err := downloadSite()
	if err != nil {
		return "", err
	}
	err = get(ctx, programURL(site, wanted, APIServer+".sha256"), io.Discard, maxChecksumBytes, func(string) {})
	if err != nil {
		return "", fmt.Errorf("%s does not offer Kubernetes %s (%w): install micromamba, set %s, or name a folder of its programs with --binaries",
			site.Host, wanted, err, mirrorVariable)
	}
	return "will be downloaded from " + site.Host, nil
}
