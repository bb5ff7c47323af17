package within

import "github.com/shakedown/shakedown/reports"

// Capsule is for a capsule to come or go, and its pod to show that.
func Capsule() Window {
	return upTo(func(t reports.Timing) []term { return []term{operation(t), syncPeriod(t)} })
}

// CapsuleAfterHang is Capsule, for a virtual kubelet that must first give up on a request and make the next.
func CapsuleAfterHang() Window {
	return upTo(func(t reports.Timing) []term {
		return []term{{"request timeout", t.OpenStackTimeout.Seconds}, operation(t), {"two sync periods", 2 * t.ProviderSync.Seconds}}
	})
}

// CapsuleReplacement is for one capsule to go, and another, which was refused meanwhile, to come.
func CapsuleReplacement() Window {
	return upTo(func(t reports.Timing) []term {
		return []term{{"two OpenStack operations", 2 * t.OpenStackOperation.Seconds}, {"three sync periods", 3 * t.ProviderSync.Seconds}}
	})
}

func syncPeriod(t reports.Timing) term { return term{"sync period", t.ProviderSync.Seconds} }

func operation(t reports.Timing) term {
	return term{"OpenStack operation", t.OpenStackOperation.Seconds}
}
