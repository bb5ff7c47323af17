//go:build linux && differential

package differential

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/klog/v2"

	"github.com/shakedown/shakedown/internal/controlplane/binaries"
	"github.com/shakedown/shakedown/internal/controlplane/release"
	"github.com/shakedown/shakedown/internal/host/tempdir"
)

const mainPackage = "../../cmd/shakedown"

var (
	clusterCount = flag.Uint64("clusters", 200, "how many clusters to generate")
	firstSeed    = flag.Uint64("seed", 1, "the seed of the first cluster")
	shrinkTries  = flag.Int("shrink", 20, "how many smaller clusters to try for each false verdict")

	program, kubectlProgram string
)

func TestMain(m *testing.M) {
	ctx := context.Background()
	klog.SetLogger(klog.Logger{}) // the nodes of a closed cluster complain about their leases
	version, err := release.Parse("")
	if err != nil {
		log.Fatal(err)
	}
	programs, err := binaries.Fetch(ctx, version, []string{"kubectl"}, func(string) {})
	if err != nil {
		log.Fatal(err)
	}
	folder, err := tempdir.New()
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = folder.Remove() }()
	program, kubectlProgram = folder.Path("shakedown"), programs.Path("kubectl")
	output, err := exec.CommandContext(ctx, "go", "build", "-o", program, mainPackage).CombinedOutput()
	if err != nil {
		log.Panicf("%v\n%s", err, output)
	}
	m.Run()
}

func TestGeneratedClusters(t *testing.T) {
	NewWithT(t).Expect(*clusterCount).To(BeNumerically(">", 0), "COUNT")
	var mutex sync.Mutex
	outcomes := tally{}
	// This runs once the parallel subtests have ended.
	t.Cleanup(func() {
		fmt.Println(outcomes)
		for _, excess := range outcomes.excesses() {
			t.Error(excess)
		}
	})
	for offset := range *clusterCount {
		seed := *firstSeed + offset
		name := fmt.Sprintf("seed-%d", seed)
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			result := compare(t, program, generate(seed))
			mutex.Lock()
			outcomes[seed] = result.outcome
			mutex.Unlock()
			if result.verdict == trueGo || result.verdict == trueNoGo {
				t.Log(result)
				return
			}
			fmt.Printf("%s: %s\n", name, result)
			result.save(t, name)
			if result.verdict.isFalse() && *shrinkTries > 0 {
				shrunk(t, result).save(t, name+"-shrunk")
			}
		})
	}
}

// shrunk returns the comparison of the smallest cluster that was found to have the same verdict.
func shrunk(t *testing.T, smallest comparison) comparison {
	t.Helper()
	shrink(smallest.cluster, *shrinkTries, func(candidate cluster) bool {
		result := compare(t, program, candidate)
		if result.verdict != smallest.verdict {
			return false
		}
		smallest = result
		return true
	})
	return smallest
}

func TestStoredClusters(t *testing.T) {
	for _, path := range storedClusters(t) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			g := NewWithT(t)
			c, err := readCluster(path)
			g.Expect(err).NotTo(HaveOccurred())
			result := compare(t, program, c)
			if !slices.Contains([]verdict{trueGo, trueNoGo, dependsOnTies}, result.verdict) {
				result.save(t, strings.TrimSuffix(filepath.Base(path), ".json"))
				t.Error(result)
			}
		})
	}
}
