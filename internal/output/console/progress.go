package console

import (
	"fmt"
	"time"

	"github.com/shakedown/shakedown/internal/output/prose"
)

const progressEvery = 5 * time.Second

// Progress shows how far a rehearsal has got. left is 0 while it is unknown.
// On a terminal it is one line that is rewritten. Elsewhere it is a line now and then, and always the first.
func (c *Console) Progress(done, total int, unit, what string, left time.Duration) {
	line := fmt.Sprintf("%d of %s done", done, prose.Counted(total, unit))
	// The time comes first, since a narrow terminal cuts the end off.
	if left > 0 {
		line += ", about " + max(left.Round(time.Second), time.Second).String() + " left"
	}
	line += ": " + oneLine(what)
	if c.width != nil {
		c.update("", func() { c.progress = line })
	} else if c.progressIsDue() {
		c.Say(line)
	}
}

func (c *Console) progressIsDue() bool {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if time.Since(c.progressAt) < progressEvery {
		return false
	}
	c.progressAt = time.Now()
	return true
}
