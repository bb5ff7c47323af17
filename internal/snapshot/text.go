package snapshot

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"

	"github.com/shakedown/shakedown/internal/host/userfile"
)

const bufferBytes = 64 << 10

// openText undoes whatever was done to kubectl's output on its way here: gzip, an encoding, and messages mixed in.
func openText(ctx context.Context, raw io.Reader) (*bufio.Reader, error) {
	stored := &meter{ctx: ctx, source: raw}
	buffered := bufio.NewReaderSize(stored, bufferBytes)
	var unpacked io.Reader = buffered
	if magic, _ := buffered.Peek(2); bytes.Equal(magic, []byte{0x1f, 0x8b}) {
		gunzip, err := gzip.NewReader(buffered)
		if err != nil {
			return nil, explainGzip(err)
		}
		unpacked = &meter{ctx: ctx, source: gunzip, packed: stored}
	}
	lines := bufio.NewReaderSize(userfile.Decode(unpacked), bufferBytes)
	return bufio.NewReaderSize(&chatterFilter{lines: lines}, bufferBytes), nil
}

// A meter ends reading at the limits of size, or on an interrupt.
type meter struct {
	ctx    context.Context
	source io.Reader
	bytes  int64
	// packed meters the other side of gunzip.
	packed *meter
}

func (m *meter) Read(p []byte) (int, error) {
	switch {
	case m.ctx.Err() != nil:
		return 0, m.ctx.Err()
	case m.bytes > maxFileBytes:
		return 0, errFileTooLarge
	case m.packed != nil && m.bytes > max(gzipRatioFromByte, m.packed.bytes*maxGzipRatio):
		return 0, errGzipRatio
	}
	n, err := m.source.Read(p)
	m.bytes += int64(n)
	if m.packed != nil {
		err = explainGzip(err)
	}
	return n, err
}

func explainGzip(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("the gzip data is cut short: %w", err)
	}
	return err
}

var (
	// What kubectl writes to standard error, which "2>&1" saves with the objects.
	harmlessMessage = regexp.MustCompile(`^(Warning: |WARNING: |No resources found|[IWE]\d{4} \d\d:\d\d:\d\d\.\d+ |Cluster info dumped to )`)
	failureMessage  = regexp.MustCompile(`^(Error from server|error: |Unable to connect to the server|The connection to the server )`)

	// "kubectl cluster-info dump" prints each container's log between these.
	logStart = []byte("==== START logs for ")
	logEnd   = []byte("==== END logs for ")

	noBreakSpace = []byte("\u00a0") // as pasted from a web page

	errKubectlFailed = errors.New("kubectl reported an error here, so objects may be missing: get them again, or delete the line to go on without them")
	errNotText       = errors.New("this is not text: want YAML or JSON, in UTF-8 or in UTF-16 with a byte order mark")
	errLogCut        = errors.New("the dump ends in the middle of a container's log: it is cut short")
)

// A chatterFilter empties the lines that are not part of any object. It keeps their ends, so that lines keep their numbers.
type chatterFilter struct {
	lines                    *bufio.Reader
	pending                  []byte
	err                      error
	midLine, dropping, inLog bool
}

func (f *chatterFilter) Read(p []byte) (n int, err error) {
	for n < len(p) && (len(f.pending) > 0 || f.err == nil) {
		if len(f.pending) == 0 {
			f.pending, f.err = f.next()
		}
		copied := copy(p[n:], f.pending)
		f.pending, n = f.pending[copied:], n+copied
	}
	if n == 0 {
		return 0, f.err
	}
	return n, nil
}

func (f *chatterFilter) next() ([]byte, error) {
	part, err := f.lines.ReadSlice('\n')
	if !f.midLine {
		part = bytes.TrimPrefix(part, []byte("\ufeff")) // of a file that was appended to another
		mayBeMessage := len(part) > 0 && part[0] != ' ' && part[0] != '-'
		f.inLog = f.inLog || bytes.HasPrefix(part, logStart)
		f.dropping = f.inLog || mayBeMessage && harmlessMessage.Match(part)
		if !f.dropping && mayBeMessage && failureMessage.Match(part) {
			return nil, errKubectlFailed
		}
	}
	f.inLog = f.inLog && !bytes.Contains(part, logEnd)
	if f.midLine = errors.Is(err, bufio.ErrBufferFull); f.midLine {
		err = nil
	}
	switch {
	case f.inLog && errors.Is(err, io.EOF):
		return nil, errLogCut
	case f.dropping:
		return part[len(bytes.TrimSuffix(part, []byte("\n"))):], err
	case bytes.IndexByte(part, 0) >= 0:
		return nil, errNotText
	case bytes.Contains(part, noBreakSpace):
		return bytes.ReplaceAll(part, noBreakSpace, []byte(" ")), err
	}
	return part, err
}
