package finding

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/shakedown/shakedown/reports"
)

// waiving is one pass of a list of waivers over a report's findings.
type waiving struct {
	waivers []reports.Waiver
	now     time.Time
	failOn  string

	matched  map[reports.Waiver]bool
	withheld []string
}

func (w *waiving) apply(findings []reports.Finding) {
	for i := range findings {
		f := &findings[i]
		if f.Particulars == nil {
			f.Particulars = &reports.Particulars{Nodes: []string{}}
		}
		w.apply(f.Caused)
		f.Waiver = w.longestLasting(*f)
		if open := w.inTheWay(f.Caused); f.Waiver != nil && len(open) > 0 {
			f.Waiver = nil
			w.withheld = append(w.withheld, fmt.Sprintf("%s %s is not waived, because what forcing past it caused is not: %s",
				f.Code, f.Object, strings.Join(open, ", ")))
		}
	}
}

// longestLasting picks among the waivers that hold, since only the one on the finding is there to judge it again.
func (w *waiving) longestLasting(f reports.Finding) *reports.Waiver {
	var best *reports.Waiver
	for _, waiver := range w.waivers {
		if waiver.Code != f.Code || !matches(waiver.Object, f.Object) {
			continue
		}
		w.matched[waiver] = true
		if holds(waiver, w.now) && (best == nil || waiver.Expires > best.Expires) {
			best = new(waiver)
		}
	}
	return best
}

// inTheWay names the findings that would rule out a pass. An unknown is one, or a waived stall would hide it.
func (w *waiving) inTheWay(caused []reports.Finding) []string {
	var names []string
	for _, each := range caused {
		if EffectOf(each, w.failOn) < Allows {
			names = append(names, each.Code+" "+each.Object)
		}
		names = append(names, w.inTheWay(each.Caused)...)
	}
	return names
}

func (w *waiving) notes() []string {
	var notes []string
	for _, waiver := range w.waivers {
		name := fmt.Sprintf("the waiver of %s for %s", waiver.Code, waiver.Object)
		switch {
		case !w.matched[waiver]:
			notes = append(notes, name+" matches no finding")
		case !holds(waiver, w.now):
			notes = append(notes, name+" has expired: its last day was "+waiver.Expires)
		}
	}
	return distinct(append(notes, w.withheld...))
}

func holds(waiver reports.Waiver, now time.Time) bool {
	lastDay, err := time.Parse(time.DateOnly, waiver.Expires)
	return err == nil && now.Before(lastDay.AddDate(0, 0, 1))
}

// matches takes * for any run of characters, and all else literally. path.Match would stop at a slash.
func matches(pattern, object string) bool {
	parts := strings.Split(pattern, "*")
	if len(parts) == 1 {
		return pattern == object
	}
	rest, ok := strings.CutPrefix(object, parts[0])
	for _, part := range parts[1 : len(parts)-1] {
		if ok {
			_, rest, ok = strings.Cut(rest, part)
		}
	}
	return ok && strings.HasSuffix(rest, parts[len(parts)-1])
}

// RecordedWaivers returns those that the findings carry.
func RecordedWaivers(findings []reports.Finding) []reports.Waiver {
	var waivers []reports.Waiver
	for _, each := range findings {
		if each.Particulars == nil {
			continue
		}
		if each.Waiver != nil {
			waivers = append(waivers, *each.Waiver)
		}
		waivers = append(waivers, RecordedWaivers(each.Caused)...)
	}
	return distinct(waivers)
}

// distinct keeps the first of each, in order.
func distinct[T comparable](items []T) []T {
	seen := map[T]bool{}
	return slices.DeleteFunc(items, func(item T) bool {
		repeated := seen[item]
		seen[item] = true
		return repeated
	})
}
