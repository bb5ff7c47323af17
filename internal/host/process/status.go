package process

import "regexp"

// Runs reports whether the text of /proc/ID/status shows a process that is neither stopped nor dead.
func Runs(status []byte) bool { return runnable.Match(status) }

var runnable = regexp.MustCompile(`(?m)^State:\s+[RSD]`)
