package fault

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/client-go/kubernetes"

	"github.com/shakedown/shakedown/clusters"
	"github.com/shakedown/shakedown/internal/journal"
	"github.com/shakedown/shakedown/reports"
)

// ErrNoEffect means that a fault changed nothing, so nothing can be concluded from it.
var ErrNoEffect = errors.New("it had no effect")

// An Injector injects faults into one cluster, and undoes them. It is for one goroutine at a time.
type Injector struct {
	client  kubernetes.Interface
	power   clusters.PowerSwitch
	cloud   clusters.Disrupter
	observe func(reports.Fault)
	journal journal.Journal
}

// NewInjector returns an injector that tells observe, unless it is nil, of each stage of each fault.
func NewInjector(cluster clusters.Cluster, observe func(reports.Fault)) (*Injector, error) {
	client, err := kubernetes.NewForConfig(cluster.Info().Config)
	if err != nil {
		return nil, err
	}
	if observe == nil {
		observe = func(reports.Fault) {}
	}
	power, _ := cluster.(clusters.PowerSwitch)
	cloud, _ := cluster.(clusters.Disrupter)
	return &Injector{client: client, power: power, cloud: cloud, observe: observe}, nil
}

// Inject returns once the fault is in force. Even after an error, it may need undoing.
func (i *Injector) Inject(ctx context.Context, fault Fault) error {
	target := journal.Change{Node: fault.node, Service: fault.service, PowerOff: fault.cutsPower()}
	i.note(fault.name, target, reports.Injecting)
	if err := i.inject(ctx, fault); err != nil {
		return fmt.Errorf("%s: %w", fault, err)
	}
	i.note(fault.name, target, reports.Injected)
	return nil
}

func (i *Injector) inject(ctx context.Context, fault Fault) error {
	switch {
	case fault.service != "":
		return i.disrupt(fault)
	case fault.cutsPower():
		return i.cutPower(ctx, fault)
	default:
		return i.editNode(ctx, fault)
	}
}

// Undo takes a fault back. What someone has changed since stays, and a second Undo does nothing.
func (i *Injector) Undo(ctx context.Context, fault Fault) error {
	return i.undo(ctx, func(entry *journal.Entry) bool { return entry.Fault == fault.name })
}

// UndoAll takes back every fault still in force, the newest first. One failure does not stop the rest.
func (i *Injector) UndoAll(ctx context.Context) error {
	return i.undo(ctx, func(*journal.Entry) bool { return true })
}

func (i *Injector) undo(ctx context.Context, chosen func(*journal.Entry) bool) error {
	var failures []error
	for _, entry := range i.journal.Pending() {
		if !chosen(entry) {
			continue
		}
		i.note(entry.Fault, entry.Change, reports.Undoing)
		reverted, err := i.revert(ctx, entry)
		if err != nil {
			failures = append(failures, fmt.Errorf("undoing %q: %w", entry.Fault, err))
		}
		// A change hidden under a newer one of ours stays in the journal, for when that one is undone.
		if reverted {
			i.journal.Strike(entry)
			i.note(entry.Fault, entry.Change, reports.Undone)
		}
	}
	return errors.Join(failures...)
}

func (i *Injector) revert(ctx context.Context, entry *journal.Entry) (bool, error) {
	switch change := entry.Change; {
	case change.Service != "":
		i.cloud.Disrupt(entry.Fault, false)
		return true, nil
	case change.PowerOff:
		err := i.power.PowerOn(ctx, change.Node)
		return err == nil, err
	default:
		return i.restoreNode(ctx, change)
	}
}

func (i *Injector) note(fault string, change journal.Change, stage reports.Stage) {
	i.observe(reports.Fault{Name: fault, Stage: stage, Node: change.Node, Service: change.Service, Silences: change.PowerOff})
}
