package rehearsal

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/shakedown/shakedown/internal/finding"
	"github.com/shakedown/shakedown/internal/snapshot"
)

// The drills.
const (
	Upgrade  = "upgrade"
	NodeLoss = "node-loss"
	ZoneLoss = "zone-loss"
)

// The strategies of an upgrade.
const (
	InPlace = "in-place"
	Surge   = "surge"
)

const mostRepeats = 100

// Options are the drill and the flags of "shakedown rehearse".
type Options struct {
	Drill               string
	Snapshots           []string
	Kubeconfig, Context string
	To, Binaries        string
	Config, FailOn, Out string
	Repeat              int
	Keep                bool

	// These are an upgrade's.
	Strategy, Nodes, Order string
	Parallel               int

	// Lose names the nodes or zones to lose, one after the other. Empty means all.
	Lose []string
}

func (o Options) check() error {
	switch {
	case len(o.Snapshots) == 0 && o.Context == "":
		return errors.New("name the cluster to copy, with --snapshot FILE or --context NAME")
	case len(o.Snapshots) > 0 && (o.Context != "" || o.Kubeconfig != ""):
		return errors.New("--snapshot does not go with --context or --kubeconfig: name a file or a cluster")
	case o.FailOn != finding.Blocker && o.FailOn != finding.Risk:
		return fmt.Errorf("unknown --fail-on %q: use %s or %s", o.FailOn, finding.Blocker, finding.Risk)
	case o.Repeat < 1 || o.Repeat > mostRepeats:
		return fmt.Errorf("--repeat is %d: use 1 to %d", o.Repeat, mostRepeats)
	case o.Drill != Upgrade:
		return nil
	case o.Strategy != InPlace && o.Strategy != Surge:
		return fmt.Errorf("unknown --strategy %q: use %s or %s", o.Strategy, InPlace, Surge)
	case o.Parallel < 1:
		return fmt.Errorf("--parallel is %d: use 1 or more", o.Parallel)
	default:
		return nil
	}
}

func (o Options) source(ctx context.Context, stdin io.Reader) (*snapshot.Snapshot, error) {
	if o.Context != "" {
		return snapshot.Take(ctx, o.Kubeconfig, o.Context)
	}
	return snapshot.Read(ctx, o.Snapshots, stdin)
}
