package judge

import (
	"fmt"

	"github.com/shakedown/shakedown/reports"
)

// Miss returns how a measurement missed its window, or "" if it is inside.
func Miss(m reports.Measurement) string {
	var got string
	switch {
	case m.Missed:
		got = fmt.Sprintf("nothing in %s", m.Seconds)
	case m.Seconds < m.MinSeconds:
		got = fmt.Sprintf("it early, at %s", m.Seconds)
	case m.Seconds > m.MaxSeconds:
		got = fmt.Sprintf("it late, at %s", m.Seconds)
	default:
		return ""
	}
	return fmt.Sprintf("want %s after %s to %s, got %s\nfrom    %s\nto      %s\nwindow  %s",
		m.Name, m.MinSeconds, m.MaxSeconds, got, m.From, m.To, m.Window)
}
