// Package suites registers every spec. Each subpackage is one area.
package suites

import (
	// Importing an area registers its specs.
	_ "github.com/shakedown/shakedown/suites/affinity"
	_ "github.com/shakedown/shakedown/suites/chaos"
	_ "github.com/shakedown/shakedown/suites/controlplane"
	_ "github.com/shakedown/shakedown/suites/dns"
	_ "github.com/shakedown/shakedown/suites/drain"
	_ "github.com/shakedown/shakedown/suites/eviction"
	_ "github.com/shakedown/shakedown/suites/failure"
	_ "github.com/shakedown/shakedown/suites/lifecycle"
	_ "github.com/shakedown/shakedown/suites/network"
	_ "github.com/shakedown/shakedown/suites/node"
	_ "github.com/shakedown/shakedown/suites/placement"
	_ "github.com/shakedown/shakedown/suites/regression"
	_ "github.com/shakedown/shakedown/suites/spread"
	_ "github.com/shakedown/shakedown/suites/taint"
	_ "github.com/shakedown/shakedown/suites/virtual"
	_ "github.com/shakedown/shakedown/suites/volume"
)
