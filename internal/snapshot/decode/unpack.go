package decode

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
)

const bufferBytes = 64 << 10

// Unpack undoes gzip, if the content is packed. Reading the result fails at the limits of size, and once ctx is done.
func Unpack(ctx context.Context, raw io.Reader) (*bufio.Reader, error) {
	stored := &meter{ctx: ctx, source: raw}
	buffered := bufio.NewReaderSize(stored, bufferBytes)
	magic, _ := buffered.Peek(2)
	if !bytes.Equal(magic, []byte{0x1f, 0x8b}) {
		return buffered, nil
	}
	gunzip, err := gzip.NewReader(buffered)
	if err != nil {
		return nil, explainGzip(err)
	}
	return bufio.NewReaderSize(&meter{ctx: ctx, source: gunzip, packed: stored}, bufferBytes), nil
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
	case m.bytes > MaxFileBytes:
		return 0, ErrFileTooLarge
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
