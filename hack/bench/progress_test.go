//go:build bench

package bench

import (
	"bufio"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

// A timing is that of one rehearsal, in seconds from its start.
type timing struct {
	seconds, firstBlocker float64
	// peak is its memory, in gigabytes.
	peak      float64
	estimates []estimate
}

// An estimate is the time left that a progress line gave.
type estimate struct{ at, left float64 }

var progressLine = regexp.MustCompile(`^(\d+) of (\d+) nodes done, about (\S+) left: `)

// worstEstimate is the greatest factor by which one was off. It leaves out those of the last seconds, which are mostly rounding.
func (t timing) worstEstimate() (factor float64) {
	const lastSeconds = 3
	for _, e := range t.estimates {
		if left := t.seconds - e.at; left > lastSeconds {
			factor = max(factor, left/e.left, e.left/left)
		}
	}
	return factor
}

func (t *timing) read(line string, at float64) {
	if t.firstBlocker == 0 && strings.Contains(line, "BLOCKER") {
		t.firstBlocker = at
	}
	match := progressLine.FindStringSubmatch(line)
	if match == nil {
		return
	}
	done, _ := strconv.Atoi(match[1])
	total, _ := strconv.Atoi(match[2])
	if left, err := time.ParseDuration(match[3]); err == nil && (10*done >= total || len(t.estimates) > 0) {
		t.estimates = append(t.estimates, estimate{at, left.Seconds()})
	}
}

// timeNoGo runs a rehearsal that must find a blocker, and come to its end.
func timeNoGo(b *testing.B, program string, args ...string) (t timing) {
	b.Helper()
	g, command := NewWithT(b), exec.CommandContext(b.Context(), tool(program), args...)
	command.Stderr = os.Stderr
	stdout, err := command.StdoutPipe()
	g.Expect(err).NotTo(HaveOccurred())
	began := time.Now()
	g.Expect(command.Start()).To(Succeed())
	lines := make(chan string)
	go func() {
		defer close(lines)
		for scanner := bufio.NewScanner(stdout); scanner.Scan(); {
			lines <- scanner.Text()
		}
	}()
	everySecond := time.Tick(time.Second)
	for last := ""; ; {
		select {
		case <-everySecond:
			t.peak = max(t.peak, gigabytes(command.Process.Pid))
		case line, open := <-lines:
			if !open {
				g.Expect(command.Wait()).To(MatchError("exit status 1"))
				g.Expect(last).NotTo(ContainSubstring("not simulated"))
				t.seconds = time.Since(began).Seconds()
				return t
			}
			last = line
			t.read(line, time.Since(began).Seconds())
		}
	}
}
