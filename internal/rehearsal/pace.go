package rehearsal

import (
	"time"

	"github.com/shakedown/shakedown/internal/output/console"
)

// A pace shows progress, and takes what is left to go as fast as what is done.
type pace struct {
	console *console.Console
	began   time.Time
	shown   time.Time
	// before is how much was done when the clock began.
	before int
}

func newPace(screen *console.Console) *pace { return &pace{console: screen} }

// show counts what comes later into the time left.
func (p *pace) show(done, total, later int, what string) {
	const redraw = 100 * time.Millisecond
	if p.began.IsZero() {
		p.began, p.before = time.Now(), done
	}
	if time.Since(p.shown) < redraw {
		return
	}
	var left time.Duration
	if done > p.before {
		left = time.Since(p.began) / time.Duration(done-p.before) * time.Duration(total-done+later)
	}
	p.shown = time.Now()
	p.console.Progress(done, total, what, left)
}
