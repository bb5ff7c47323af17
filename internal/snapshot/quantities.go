package snapshot

import (
	"bytes"
	"errors"
	"regexp"

	"k8s.io/apimachinery/pkg/api/resource"
)

var (
	vastNumber      = regexp.MustCompile(`^[+-]?([\d.]*[eE][+-]?\d{3,}$|[\d.]{100})`)
	errVastQuantity = errors.New("a quantity is over the limit of 99 digits, or of 2 in its exponent")
)

// checkQuantities refuses the like of 1e-999999999, which Kubernetes' parser would spend hours on.
// A commit hash in a label can look the same. So such words are swapped for one that the parser refuses at once,
// and decoding shows whether any stood in the place of a quantity.
func checkQuantities(k *kind, raw []byte) error {
	const refusedAtOnce = "1e99999999999999999999"
	var probe []byte
	copied := 0
	for start := 0; start < len(raw); start++ {
		end := start
		for end < len(raw) && isWordByte(raw[end]) {
			end++
		}
		if word := raw[start:end]; mayBeVast(word) && vastNumber.Match(word) {
			probe, copied = append(append(probe, raw[copied:start]...), refusedAtOnce...), end
		}
		start = end
	}
	if probe == nil {
		return nil
	}
	err := unmarshal(append(probe, raw[copied:]...), k.empty())
	if errors.Is(err, resource.ErrSuffix) {
		return errVastQuantity
	}
	return err
}

func isWordByte(b byte) bool {
	return '0' <= b && b <= '9' || 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z' || b == '.' || b == '+' || b == '-' || b == '\\'
}

// mayBeVast spares most words the regular expression.
func mayBeVast(word []byte) bool {
	return len(word) > 3 && (word[0] <= '9' || bytes.EqualFold(word[:1], []byte("e")))
}
