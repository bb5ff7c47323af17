package snapshot

import (
	"archive/tar"
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"k8s.io/apimachinery/pkg/version"

	"github.com/shakedown/shakedown/internal/snapshot/decode"
)

var errNoBundle = errors.New("the archive is no support bundle of troubleshoot.sh or must-gather: unpack it, and name the folder")

// A bundleReader reads the files of one support bundle.
type bundleReader struct {
	into *collection
	// root is the bundle's path in Skipped.
	root         string
	read, unread int
	isMustGather bool
}

func (c *collection) readBundleFolder(ctx context.Context, folder, root string) error {
	b := bundleReader{into: c, root: root}
	err := fs.WalkDir(os.DirFS(folder), root, func(name string, entry fs.DirEntry, err error) error {
		fullName := filepath.Join(folder, name)
		if err != nil || entry.IsDir() {
			return inFile(fullName, err)
		}
		file := b.choose(name, entry.Type())
		if file.content == notRead {
			return nil
		}
		return inFile(fullName, withFile(ctx, fullName, func(content io.Reader) error { return b.add(file, content) }))
	})
	b.noteOmissions()
	return err
}

func isArchive(unpacked *bufio.Reader) bool {
	const magicOffset = 257
	header, _ := unpacked.Peek(magicOffset + len("ustar\x00"))
	magic := string(header[min(magicOffset, len(header)):])
	return magic == "ustar\x00" || magic == "ustar " && bytes.IndexByte(header, 0) >= 0
}

// readArchive streams a tar archive, and writes nothing to disk.
func (c *collection) readArchive(unpacked io.Reader) error {
	b, archive := bundleReader{into: c, root: "."}, tar.NewReader(unpacked)
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return explainArchive(err)
		}
		if err := b.addEntry(header, archive); err != nil {
			return inFile(header.Name, explainArchive(err))
		}
	}
	// gzip checks its checksum only at its end, which comes after the archive's.
	if _, err := io.Copy(io.Discard, unpacked); err != nil {
		return err
	}
	if b.read == 0 {
		return errNoBundle
	}
	b.noteOmissions()
	return nil
}

func explainArchive(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("the archive ends in the middle: it is cut short")
	}
	return err
}

func (b *bundleReader) addEntry(header *tar.Header, content io.Reader) error {
	mode := header.FileInfo().Mode()
	switch {
	case mode.IsDir():
		return nil
	case header.Size > decode.MaxFileBytes: // a sparse file, which is larger than its archive
		return decode.ErrFileTooLarge
	case header.Typeflag == tar.TypeLink:
		mode = fs.ModeSymlink
	}
	return b.add(b.choose(path.Clean(header.Name), mode), content)
}

// choose says how a file is to be read, and keeps count of those that are not.
func (b *bundleReader) choose(name string, mode fs.FileMode) bundleFile {
	file := classify(name)
	switch {
	case file.content == notRead:
		b.unread++
	case !mode.IsRegular():
		b.into.skip(name, "it is not a regular file")
		return bundleFile{}
	default:
		b.read++
		b.isMustGather = b.isMustGather || file.content == mustGatherObjects
	}
	return file
}

func (b *bundleReader) add(file bundleFile, content io.Reader) error {
	switch file.content {
	case notRead:
		return nil
	case mustGatherObjects:
		return b.into.readText(content)
	case troubleshootObjects:
		buffered := bufio.NewReader(content)
		if _, err := buffered.Peek(1); errors.Is(err, io.EOF) { // as it is when the list failed
			b.into.denied.Insert(file.kind)
			return nil
		}
		return b.into.readText(buffered)
	}
	text, err := io.ReadAll(io.LimitReader(content, decode.MaxObjectBytes))
	if err != nil {
		return err
	}
	if file.content == serverVersion {
		return b.addVersion(text)
	}
	if !slices.Contains([]string{"", "null", "[]", "{}"}, string(bytes.TrimSpace(text))) {
		b.into.denied.Insert(file.kind)
	}
	return nil
}

func (b *bundleReader) addVersion(text []byte) error {
	var server struct {
		Info version.Info `json:"info"`
	}
	if len(text) > 0 && unmarshal(text, &server) != nil {
		return errors.New("this is not the version of a Kubernetes API server")
	}
	b.into.info.statedVersion = cmp.Or(server.Info.GitVersion, b.into.info.statedVersion)
	return nil
}

func (b *bundleReader) noteOmissions() {
	if b.unread > 0 {
		b.into.skip(b.root, fmt.Sprintf("files of the support bundle that hold logs or other kinds (%d)", b.unread))
	}
	if b.isMustGather {
		b.into.onlySomeNamespaces = true
		b.into.skip(b.root, "the namespaces that must-gather did not inspect, which by default are all but OpenShift's own")
		return
	}
	// troubleshoot.sh writes a list for each kind that it collects, even an empty one.
	for _, k := range kinds {
		if !b.into.listed.Has(k.name) {
			b.into.denied.Insert(k.name)
		}
	}
}
