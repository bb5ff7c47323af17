package binaries

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/shakedown/shakedown/internal/controlplane/release"
)

const (
	mirrorVariable = "SHAKEDOWN_MIRROR"
	officialSite   = "https://dl.k8s.io/release"

	maxChecksumBytes = 1 << 10
	maxProgramBytes  = 1 << 30
	stallLimit       = 30 * time.Second
)

func downloadSite() (*url.URL, error) {
	site, err := url.Parse(cmp.Or(os.Getenv(mirrorVariable), officialSite))
	if err != nil || site.Host == "" {
		return nil, fmt.Errorf("%s is not a URL", mirrorVariable)
	}
	return site, nil
}

func programURL(site *url.URL, wanted release.Release, file string) *url.URL {
	return site.JoinPath(wanted.String(), "bin", "linux", runtime.GOARCH, file)
}

func download(ctx context.Context, wanted release.Release, programs []string, folder string, progress func(string)) error {
	site, err := downloadSite()
	if err != nil {
		return err
	}
	for _, program := range programs {
		report := func(done string) { progress(fmt.Sprintf("downloading %s %s: %s", program, wanted, done)) }
		err := downloadProgram(ctx, programURL(site, wanted, program), filepath.Join(folder, program), report)
		if err != nil {
			// The host alone is named, because a mirror's URL can carry credentials.
			return fmt.Errorf("%s from %s: %w", program, site.Host, err)
		}
	}
	return nil
}

func downloadProgram(ctx context.Context, source *url.URL, path string, progress func(string)) error {
	checksumURL := *source
	checksumURL.Path += ".sha256"
	var checksum strings.Builder
	if err := get(ctx, &checksumURL, &checksum, maxChecksumBytes, func(string) {}); err != nil {
		return err
	}
	published, _, _ := strings.Cut(strings.TrimSpace(checksum.String()), " ")

	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o755)
	if err != nil {
		return err
	}
	hash := sha256.New()
	err = cmp.Or(get(ctx, source, io.MultiWriter(file, hash), maxProgramBytes, progress), file.Sync(), file.Close())
	if err != nil {
		return err
	}
	if actual := hex.EncodeToString(hash.Sum(nil)); !strings.EqualFold(actual, published) {
		return fmt.Errorf("its SHA-256 is %s, but the published one is %.64q", actual, published)
	}
	return nil
}

func get(ctx context.Context, source *url.URL, destination io.Writer, limit int64, progress func(string)) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stall := time.AfterFunc(stallLimit, func() { cancel(fmt.Errorf("no data for %s", stallLimit)) })
	defer stall.Stop()

	request, err := http.NewRequestWithContext(ctx, http.MethodGet, source.String(), nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return errors.New(response.Status)
	}
	tooLarge := fmt.Errorf("the file is over the limit of %d bytes", limit)
	if response.ContentLength > limit {
		return tooLarge
	}
	meter := &meter{total: response.ContentLength, stall: stall, progress: progress}
	copied, err := io.Copy(io.MultiWriter(destination, meter), io.LimitReader(response.Body, limit+1))
	if copied > limit {
		return tooLarge
	}
	return err
}

// A meter reports a transfer's progress in steps, and holds off its stall timer.
type meter struct {
	total, done int64
	stall       *time.Timer
	progress    func(string)
}

func (m *meter) Write(data []byte) (int, error) {
	const megabyte, step = 1_000_000, 10_000_000
	m.stall.Reset(stallLimit)
	before := m.done
	m.done += int64(len(data))
	if before == 0 || m.done/step > before/step || m.done == m.total {
		if m.total > 0 {
			m.progress(fmt.Sprintf("%d%% of %d MB", 100*m.done/m.total, m.total/megabyte))
		} else {
			m.progress(fmt.Sprintf("%d MB", m.done/megabyte))
		}
	}
	return len(data), nil
}
