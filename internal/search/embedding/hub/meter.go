package hub

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/dustin/go-humanize"
	"golang.org/x/term"
)

const (
	barWidth = 25
	// quietBytes is the size below which a file comes too quickly to be worth showing.
	quietBytes = 1 << 20
)

// A meter shows a download: as a bar on a terminal, and elsewhere as a line for each quarter.
type meter struct {
	out      io.Writer
	terminal bool
	file     file
	received int64
	percent  int // as last shown
}

func newMeter(out io.Writer, f file) *meter {
	if f.Size < quietBytes || isOn("HF_HUB_DISABLE_PROGRESS_BARS") {
		out = io.Discard
	}
	screen, isFile := out.(*os.File)
	fmt.Fprintf(out, "Downloading %s (%s)\n", f.Name, humanize.Bytes(uint64(f.Size)))
	return &meter{out: out, terminal: isFile && term.IsTerminal(int(screen.Fd())), file: f}
}

func (m *meter) add(bytes int) {
	m.received += int64(bytes)
	percent := int(min(100, 100*m.received/max(m.file.Size, 1)))
	switch {
	case m.terminal && percent > m.percent:
		fmt.Fprintf(m.out, "\r[%-*s] %3d%%", barWidth, strings.Repeat("=", percent*barWidth/100), percent)
	case percent/25 > m.percent/25:
		fmt.Fprintf(m.out, "  %d%%\n", percent)
	}
	m.percent = percent
}

func (m *meter) finish() {
	if m.terminal && m.percent > 0 {
		fmt.Fprintln(m.out)
	}
}
