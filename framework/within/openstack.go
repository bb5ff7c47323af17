package within

import "github.com/shakedown/shakedown/reports"

var operation = setting(reports.RoleDelay, "OpenStack operation", 1, reports.OpenStackOperation)

// Capsule is for a capsule to be created or deleted, and its pod to show that.
func Capsule() Window {
	return window(operation, setting(reports.RolePeriod, "sync period", 1, reports.ProviderSync))
}

// CapsuleAfterHang is Capsule, for a virtual kubelet that must first give up on a request and make the next.
func CapsuleAfterHang() Window {
	return window(
		setting(reports.RoleDelay, "request timeout", 1, reports.OpenStackTimeout),
		operation,
		setting(reports.RolePeriod, "two sync periods", 2, reports.ProviderSync),
	)
}

// CapsuleReplacement is for one capsule to be deleted, and another, which was refused meanwhile, to be created.
func CapsuleReplacement() Window {
	return window(
		setting(reports.RoleDelay, "two OpenStack operations", 2, reports.OpenStackOperation),
		setting(reports.RolePeriod, "three sync periods", 3, reports.ProviderSync),
	)
}
