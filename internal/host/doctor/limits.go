package doctor

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
)

// memoryAdvice and inotifyAdvice are empty where there is no /proc.
func memoryAdvice() []string {
	const wantedKiB = 4 << 20
	if free, known := number("/proc/meminfo", `MemAvailable:\s*(\d+)`); known && free < wantedKiB {
		return []string{fmt.Sprintf("a whole run takes up to 4 GB, and %.1f are free: add --procs 1", float64(free)/(1<<20))}
	}
	return nil
}

// With fewer than kind's own advice, the nodes' daemons fail with "too many open files".
func inotifyAdvice() []string {
	const wanted = 512
	if limit, known := number("/proc/sys/fs/inotify/max_user_instances", `(\d+)`); known && limit < wanted {
		return []string{fmt.Sprintf(`if its nodes log "too many open files": sudo sysctl fs.inotify.max_user_instances=%d`, wanted)}
	}
	return nil
}

func number(path, pattern string) (value int, known bool) {
	content, _ := os.ReadFile(path)
	match := regexp.MustCompile(pattern).FindSubmatch(content)
	if match == nil {
		return 0, false
	}
	value, err := strconv.Atoi(string(match[1]))
	return value, err == nil
}
