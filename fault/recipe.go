package fault

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/client-go/kubernetes"

	"github.com/shakedown/shakedown/clusters"
	"github.com/shakedown/shakedown/internal/journal"
)

// recipeLimit is for a recipe's effect to show, or to go.
const recipeLimit = 10 * time.Second

// A Recipe describes a fault of your own. All but Node are required.
type Recipe struct {
	// Name is the fault's in the history. Faults with the same name are the same fault, so it should name the target too.
	Name string
	// Node is the node that the fault changes, if any. A spec's next pod waits until the scheduler has seen that change.
	Node string
	// Make makes the change.
	Make func(context.Context, kubernetes.Interface) error
	// InForce looks for the effect, and changes nothing. It must be false before Make,
	// true within 10 seconds of it, and false again within 10 seconds of Undo.
	InForce func(context.Context, kubernetes.Interface) (bool, error)
	// Undo takes the change back. It is called after a Make that failed too, and again if it failed itself.
	Undo func(context.Context, kubernetes.Interface) error
}

// New returns the fault of a recipe. It needs clusters.Own: its undoing is code, which dies
// with this process, so it is not for a cluster that lives on.
func New(recipe Recipe) Fault {
	return Fault{name: recipe.Name, needs: needs(clusters.Own), findTargets: at(journal.Change{Node: recipe.Node}), inject: recipe.inject}
}

func (r Recipe) inject(ctx context.Context, i *Injector, name string, _ []journal.Change) error {
	if r.Name == "" || r.Make == nil || r.InForce == nil || r.Undo == nil {
		return errors.New("a recipe needs Name, Make, InForce and Undo")
	}
	if !i.cluster.Info().Has(clusters.Own) {
		return lacks(clusters.Own)
	}
	switch already, err := r.InForce(ctx, i.client); {
	case err != nil:
		return err
	case already:
		return fmt.Errorf("%w: it was in force already", ErrNoEffect)
	}
	undo := func(ctx context.Context) error { return r.takeBack(ctx, i.client) }
	if _, err := i.journal.Write(ctx, name, journal.Change{Node: r.Node, Undo: undo}); err != nil {
		return err
	}
	if err := r.Make(ctx, i.client); err != nil {
		return err
	}
	return prove(ctx, recipeLimit, fmt.Errorf("%w in %s", ErrNoEffect, recipeLimit), func(ctx context.Context) (bool, error) {
		return r.InForce(ctx, i.client)
	})
}

func (r Recipe) takeBack(ctx context.Context, client kubernetes.Interface) error {
	if err := r.Undo(ctx, client); err != nil {
		return err
	}
	return prove(ctx, recipeLimit, fmt.Errorf("it is still in force after %s", recipeLimit), func(ctx context.Context) (bool, error) {
		inForce, err := r.InForce(ctx, client)
		return !inForce, err
	})
}
