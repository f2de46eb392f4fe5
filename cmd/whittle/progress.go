package main

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

const plainLineEvery = 5 * time.Second

// progress is one live line on a terminal, and plain lines elsewhere.
type progress struct {
	mu      sync.Mutex
	bar     *progressbar.ProgressBar
	start   time.Time
	printed time.Time
	last    string
}

func newProgress() *progress {
	p := &progress{start: time.Now()}
	if term.IsTerminal(int(os.Stderr.Fd())) {
		p.bar = progressbar.NewOptions(-1, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSpinnerType(14),
			progressbar.OptionClearOnFinish(), progressbar.OptionThrottle(60*time.Millisecond))
	}
	return p
}

func (p *progress) show(symbol, step, detail string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	heading := strings.TrimSpace(symbol + " " + step)
	line := strings.TrimSuffix(heading+": "+detail, ": ")
	switch {
	case p.bar != nil:
		if width, _, err := term.GetSize(int(os.Stderr.Fd())); err == nil && width > 20 {
			line = line[:min(len(line), width-14)]
		}
		p.bar.Describe(line)
	case detail != "" && heading != p.last, time.Since(p.printed) > plainLineEvery:
		fmt.Fprintf(os.Stderr, "%5.1fs %s\n", time.Since(p.start).Seconds(), line)
		p.printed, p.last = time.Now(), heading
	}
}

func (p *progress) finish() {
	if p.bar != nil {
		_ = p.bar.Finish() // it only clears the line
	}
}
