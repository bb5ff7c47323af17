package decode

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"regexp"

	"github.com/shakedown/shakedown/internal/host/userfile"
)

// openText returns UTF-8 without the messages and logs that kubectl prints between objects.
func openText(unpacked io.Reader) *bufio.Reader {
	lines := bufio.NewReaderSize(userfile.Decode(unpacked), bufferBytes)
	return bufio.NewReaderSize(&messageFilter{lines: lines}, bufferBytes)
}

var (
	// What kubectl writes to standard error, which "2>&1" saves with the objects.
	harmlessMessage = regexp.MustCompile(`^(Warning: |WARNING: |No resources found|[IWE]\d{4} \d\d:\d\d:\d\d\.\d+ |Cluster info dumped to )`)
	failureMessage  = regexp.MustCompile(`^(Error from server|error: |Unable to connect to the server|The connection to the server )`)

	// "kubectl cluster-info dump" prints each container's log between these.
	logStart = []byte("==== START logs for ")
	logEnd   = []byte("==== END logs for ")

	// ErrKubectlFailed is the error for input in which kubectl reported one.
	ErrKubectlFailed = errors.New("kubectl reported an error here, so objects may be missing: get them again, or delete the line to go on without them")
	errNotText       = errors.New("this is not text: want YAML or JSON, in UTF-8 or in UTF-16 with a byte order mark")
	errLogCut        = errors.New("the dump ends in the middle of a container's log: it is cut short")
)

// A messageFilter empties the lines that are not part of any object. It keeps their ends, so that lines keep their numbers.
type messageFilter struct {
	lines                    *bufio.Reader
	pending                  []byte
	err                      error
	midLine, dropping, inLog bool
}

func (f *messageFilter) Read(p []byte) (n int, err error) {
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

func (f *messageFilter) next() ([]byte, error) {
	part, err := f.lines.ReadSlice('\n')
	if !f.midLine {
		part = bytes.TrimPrefix(part, []byte("\ufeff")) // of a file that was appended to another
		mayBeMessage := len(part) > 0 && part[0] != ' ' && part[0] != '-'
		f.inLog = f.inLog || bytes.HasPrefix(part, logStart)
		f.dropping = f.inLog || mayBeMessage && harmlessMessage.Match(part)
		if !f.dropping && mayBeMessage && failureMessage.Match(part) {
			return nil, ErrKubectlFailed
		}
	}
	f.inLog = f.inLog && !bytes.Contains(part, logEnd)
	f.midLine = errors.Is(err, bufio.ErrBufferFull)
	if f.midLine {
		err = nil
	}
	switch {
	case f.inLog && errors.Is(err, io.EOF):
		return nil, errLogCut
	case f.dropping:
		return part[len(bytes.TrimSuffix(part, []byte("\n"))):], err
	case bytes.IndexByte(part, 0) >= 0:
		return nil, errNotText
	}
	return part, err
}
