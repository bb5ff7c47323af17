package container

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/shakedown/shakedown/internal/controlplane/binaries"
	"github.com/shakedown/shakedown/internal/controlplane/release"
)

// A NodeImage is a kind node image that the engine holds.
type NodeImage struct {
	Name    string
	Release release.Release
}

// PublishedImage names kind's own image of a release.
func PublishedImage(version fmt.Stringer) string {
	return "docker.io/kindest/node:" + version.String()
}

// PublishedRelease returns the best release for the request whose published image the engine can get.
func (e Engine) PublishedRelease(ctx context.Context, wanted release.Request) (release.Release, bool) {
	if wanted.NamesPatch() && e.CanGet(ctx, PublishedImage(wanted)) {
		return wanted.Base(), true
	}
	if !wanted.TakesOtherPatches() {
		return release.Release{}, false
	}
	known, err := binaries.NewestPatches(ctx, wanted.Base().Minor())
	if err != nil {
		return release.Release{}, false
	}
	// kind does not publish every patch, and an engine cannot list a registry's tags.
	for older := range known[0].Patch() + 1 {
		candidate := release.Of(known[0].Minor(), known[0].Patch()-older)
		if e.CanGet(ctx, PublishedImage(candidate)) {
			return candidate, true
		}
	}
	return release.Release{}, false
}

// CanGet reports whether the engine holds an image, or its registry offers it.
func (e Engine) CanGet(ctx context.Context, image string) bool {
	ctx, cancel := context.WithTimeout(ctx, answerLimit)
	defer cancel()
	if e.holds(ctx, image) {
		return true
	}
	_, err := e.Run(ctx, "manifest", "inspect", image)
	return err == nil
}

func (e Engine) holds(ctx context.Context, image string) bool {
	_, err := e.Run(ctx, "image", "inspect", image)
	return err == nil
}

// NodeImage pulls the named image if need be, or else the published one for version.
// An empty version means the named image's own, or the default.
func (e Engine) NodeImage(ctx context.Context, version, name string, progress func(string)) (NodeImage, error) {
	wanted, err := release.ParseRequest(version)
	if err != nil {
		return NodeImage{}, err
	}
	if strings.HasPrefix(name, "-") {
		return NodeImage{}, fmt.Errorf("%q is not the name of an image", name)
	}
	image := NodeImage{name, wanted.Base()}
	if name == "" && wanted.TakesOtherPatches() {
		published, found := e.PublishedRelease(ctx, wanted)
		if !found {
			return NodeImage{}, fmt.Errorf("cannot get a node image of Kubernetes %s: name one with --node-image, or use --cluster embedded", wanted)
		}
		image.Release = published
	}
	if name == "" {
		image.Name = PublishedImage(image.Release)
	}
	if !e.holds(ctx, image.Name) {
		progress("pulling " + image.Name)
		if _, err := e.Run(ctx, "pull", image.Name); err != nil {
			return NodeImage{}, fmt.Errorf("cannot get the node image %s (%w): name one with --node-image, or use --cluster embedded", image.Name, err)
		}
	}
	if name == "" {
		return image, nil
	}
	if image.Release, err = e.releaseOf(ctx, name); err != nil {
		return NodeImage{}, fmt.Errorf("%s is not a kind node image that we can run: %w", name, err)
	}
	if version != "" && !wanted.Accepts(image.Release) {
		return NodeImage{}, fmt.Errorf("%s holds Kubernetes %s, not %s: drop --kubernetes or name another image", name, image.Release, wanted)
	}
	return image, nil
}

func (e Engine) releaseOf(ctx context.Context, image string) (release.Release, error) {
	// This takes a moment, and cutting it short could leave the container behind.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	version, err := e.Run(ctx, "run", "--rm", "--network=none", "--entrypoint=cat", image, "/kind/version")
	if err != nil {
		return release.Release{}, err
	}
	return release.Parse(strings.TrimSpace(string(version)))
}
