package snapshot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/shakedown/shakedown/internal/snapshot/decode"
)

var dataExtensions = []string{".yaml", ".yml", ".json", ".jsonl", ".ndjson"}

func (c *collection) readFolder(ctx context.Context, folder string) error {
	before, skippedBefore := c.count, len(c.skipped)
	err := fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		fullName := filepath.Join(folder, name)
		switch {
		case err != nil:
			return inFile(fullName, err)
		case entry.IsDir() && name != "." && isHidden(name):
			c.skip(name, "it is hidden")
			return fs.SkipDir
		case entry.IsDir() && isBundleFolder(fullName):
			return cmp.Or(c.readBundleFolder(ctx, folder, name), fs.SkipDir)
		case entry.IsDir():
			return nil
		}
		if cause := whyNotRead(fullName); cause != "" {
			c.skip(name, cause)
			return nil
		}
		return inFile(fullName, c.readOrSkip(ctx, fullName, name))
	})
	if err == nil && c.count == before {
		return fmt.Errorf("%s: the folder has no YAML or JSON file%s", folder, firstSkipped(c.skipped[skippedBefore:]))
	}
	return err
}

func firstSkipped(skipped []string) string {
	if len(skipped) == 0 {
		return ""
	}
	return fmt.Sprintf(" (skipped %d, such as %s)", len(skipped), skipped[0])
}

// whyNotRead returns "" for a file that is to be handed to the parser.
func whyNotRead(name string) string {
	info, err := os.Stat(name)
	switch {
	case isHidden(filepath.Base(name)):
		return "it is hidden"
	case isLog(filepath.Base(name)):
		return "it is a log"
	case err != nil:
		return "" // reading it will say why not
	case info.IsDir():
		return "it is a link to a folder: name that folder with --snapshot to read it"
	case !info.Mode().IsRegular():
		return "it is not a regular file"
	}
	return ""
}

// readOrSkip reads a file in a folder, and skips it if neither its name nor its content shows that it was meant as input.
func (c *collection) readOrSkip(ctx context.Context, fullName, name string) error {
	count, recognized := c.count, c.recognized
	err := c.readFile(ctx, fullName)
	meantAsInput := slices.Contains(dataExtensions, extension(name)) || c.recognized > recognized || errors.Is(err, decode.ErrKubectlFailed)
	if err == nil || meantAsInput || ctx.Err() != nil {
		return err
	}
	if unreadable := new(fs.PathError); errors.As(err, &unreadable) {
		return err
	}
	c.count = count
	c.skip(name, err.Error())
	return nil
}

func (c *collection) skip(name, cause string) { c.skipped = append(c.skipped, name+": "+cause) }

func isHidden(name string) bool { return strings.HasPrefix(path.Base(name), ".") }

func isLog(name string) bool {
	return extension(name) == ".log" || strings.TrimSuffix(path.Base(name), ".gz") == "logs.txt"
}

// extension is in lower case, and is the one before any ".gz".
func extension(name string) string { return path.Ext(strings.TrimSuffix(strings.ToLower(name), ".gz")) }
