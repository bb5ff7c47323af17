package htmlreport

// maxOpen is how many specs, findings or changes are open at first.
const maxOpen = 12

// A folded list shows its first items, keeps the next a click away, and counts the rest.
type folded[Item any] struct {
	Shown, Folded []Item
	LeftOut       int
}

func fold[Item any](items []Item, shown, limit int) folded[Item] {
	kept := items[:min(limit, len(items))]
	if len(kept) <= shown+shown/4 { // too few to be worth a click
		shown = len(kept)
	}
	return folded[Item]{kept[:shown], kept[shown:], len(items) - len(kept)}
}

// firstOf folds nothing away.
func firstOf[Item any](items []Item, limit int) folded[Item] { return fold(items, limit, limit) }

// firstIf is for sorting: it puts what has a quality before what lacks it.
func firstIf(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	default:
		return 1
	}
}
