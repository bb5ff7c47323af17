//go:build browser

package htmlreport_test

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	. "github.com/onsi/gomega"
)

// chromium is the browser in which each test opens a tab.
var chromium context.Context

func TestMain(m *testing.M) {
	stop, err := startChromium()
	if err != nil {
		fmt.Fprintf(os.Stderr, "%v: install Chromium, or name it in SHAKEDOWN_CHROMIUM\n", err)
		os.Exit(1)
	}
	defer stop()
	m.Run()
}

func startChromium() (stop func(), err error) {
	path, err := exec.LookPath(cmp.Or(os.Getenv("SHAKEDOWN_CHROMIUM"), "chromium"))
	if err != nil {
		return nil, err
	}
	options := []chromedp.ExecAllocatorOption{chromedp.ExecPath(path), chromedp.Flag("no-sandbox", os.Geteuid() == 0)}
	for flag := range strings.FieldsSeq("headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update disable-sync") {
		options = append(options, chromedp.Flag(flag, true))
	}
	allocator, release := chromedp.NewExecAllocator(context.Background(), options...)
	browser, quit := chromedp.NewContext(allocator)
	chromium, stop = browser, func() { quit(); release() }
	if err := chromedp.Do(chromium); err != nil {
		stop()
		return nil, err
	}
	return stop, nil
}

// A tab fails its test if anything is written to its console.
type tab struct {
	Gomega
	ctx    context.Context
	folder string
	// expectsRefusals lets the browser say there what the policy stopped.
	expectsRefusals bool

	mutex             sync.Mutex
	requests, console []string
}

func newTab(tb testing.TB) *tab {
	tb.Helper()
	t := &tab{Gomega: NewWithT(tb), folder: tb.TempDir()}
	limited, release := context.WithTimeout(chromium, 2*time.Minute)
	ctx, closeTab := chromedp.NewContext(limited, chromedp.WithListener(t.hear))
	t.ctx = ctx
	tb.Cleanup(func() {
		closeTab()
		release()
		if !t.expectsRefusals {
			t.Expect(t.heard(&t.console)).To(BeEmpty(), "the console")
		}
	})
	t.resize(1280)
	return t
}

func (t *tab) hear(event any) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	switch event := event.(type) {
	case *network.EventRequestWillBeSent:
		t.requests = append(t.requests, event.Request.URL)
	case *runtime.EventExceptionThrown:
		t.console = append(t.console, event.ExceptionDetails.Text+" "+event.ExceptionDetails.Exception.Description)
	case *runtime.EventConsoleAPICalled:
		t.console = append(t.console, fmt.Sprint("a call of console.", event.Type))
	case *log.EventEntryAdded:
		t.console = append(t.console, event.Entry.Text)
	}
}

func (t *tab) heard(list *[]string) []string {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return slices.Clone(*list)
}

func (t *tab) do(action chromedp.Action[chromedp.Void]) {
	t.Expect(chromedp.Do(t.ctx, action)).To(Succeed())
}

// store returns the address of a new file with the page.
func (t *tab) store(page string) string {
	folder, err := os.MkdirTemp(t.folder, "")
	t.Expect(err).NotTo(HaveOccurred())
	path := filepath.Join(folder, "report.html")
	t.Expect(os.WriteFile(path, []byte(page), 0o600)).To(Succeed())
	return "file://" + path
}

func (t *tab) open(page string)            { t.do(chromedp.Navigate(t.store(page))) }
func (t *tab) click(selector chromedp.CSS) { t.do(chromedp.Click(selector)) }
func (t *tab) resize(width int64)          { t.do(chromedp.EmulateViewport(width, 900)) }

// press sends each key with its text, as a keyboard does. chromedp.KeyEvent would type even what the page has handled.
func (t *tab) press(keys string) {
	for _, key := range keys {
		events := kb.Encode(key)
		down, up := events[0], events[len(events)-1]
		down.Text = events[1].Text
		t.Expect(chromedp.Call(t.ctx, input.DispatchKeyEvent, *down)).Error().NotTo(HaveOccurred())
		t.Expect(chromedp.Call(t.ctx, input.DispatchKeyEvent, *up)).Error().NotTo(HaveOccurred())
	}
}

func (t *tab) prefer(scheme string) {
	features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
	t.Expect(chromedp.Call(t.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features})).Error().NotTo(HaveOccurred())
}

func evaluate[Result any](t *tab, script string) Result {
	result, err := chromedp.Run(t.ctx, chromedp.Evaluate[Result](script, chromedp.EvalAwaitPromise))
	t.Expect(err).NotTo(HaveOccurred(), script)
	return result
}

// visible returns the text of what matches and is displayed.
func (t *tab) visible(selector string) []string {
	return evaluate[[]string](t,
		fmt.Sprintf(`[...document.querySelectorAll(%q)].filter((e) => e.checkVisibility()).map((e) => e.textContent.trim())`, selector))
}

// focused returns the name of the item that has the focus, or else the text of what has.
func (t *tab) focused() string {
	return evaluate[string](t, `(document.activeElement.closest(".item")?.querySelector(".name") ?? document.activeElement).textContent.trim()`)
}

func (t *tab) unfoldAll() {
	t.do(chromedp.Evaluate[chromedp.Void](`document.querySelectorAll("details").forEach((e) => (e.open = true))`))
}
