package tempdir

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
)

func TestSweepRemovesOnlyAbandonedFolders(t *testing.T) {
	g := NewWithT(t)
	t.Setenv("TMPDIR", t.TempDir())
	folder := func() *Folder {
		made, err := New()
		g.Expect(err).NotTo(HaveOccurred())
		return made
	}
	live, kept, abandoned := folder(), folder(), folder()
	foreign, err := os.MkdirTemp("", prefix)
	g.Expect(errors.Join(err, kept.Keep(), abandoned.lock.Close())).To(Succeed())

	g.Expect(Sweep()).To(Succeed())
	g.Expect(filepath.Glob(filepath.Join(os.TempDir(), "*"))).To(ConsistOf(live.Path(""), kept.Path(""), foreign))
	g.Expect(os.Stat(live.Path(""))).To(HaveField("Mode()", fs.ModeDir|0o700))
	g.Expect(live.Remove()).To(Succeed())
}
