package dashboard

import (
	"cmp"
	"errors"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"

	"contextweaver/internal/base/fault"
	"contextweaver/internal/govern/audit"
	"contextweaver/internal/results/artifactstore"
	"contextweaver/internal/store"
)

// rawPageBytes is how much of a raw result one page shows.
const rawPageBytes = 64 << 10

type call struct {
	audit.Event
	Raw *rawPage // nil if there is no artifact, or no longer
}

// A rawPage is the bytes of an artifact from Start up to End.
type rawPage struct {
	Text                    string
	Start, End, Size        int64
	Number, Pages, Previous int64
	Next                    int64 // 0 on the last page
}

func (d *dashboard) call(r request) (any, error) {
	e, err := d.Events.Get(r.Context(), r.who, r.PathValue("id"))
	if !r.who.MaySee(e.Source) {
		return nil, store.ErrNotFound
	}
	if err != nil || e.Handle == "" || e.Type == audit.Lookup {
		return call{Event: e}, err
	}
	stored, err := d.Artifacts.Open(r.Context(), r.who.Tenant, e.Handle)
	_, expired := errors.AsType[*artifactstore.ExpiredError](err)
	switch {
	case expired, errors.Is(err, artifactstore.ErrNotFound):
		return call{Event: e}, nil
	case err != nil:
		return nil, err
	}
	raw, err := readPage(r, stored)
	return call{e, raw}, err
}

func readPage(r request, stored *artifactstore.Artifact) (*rawPage, error) {
	pages := max(1, (stored.Size+rawPageBytes-1)/rawPageBytes)
	n, err := strconv.ParseInt(cmp.Or(r.FormValue("page"), "1"), 10, 64)
	if err != nil || n < 1 || n > pages {
		return nil, fault.New(fault.ArgsInvalid, "page must be from 1 to %d.", pages)
	}
	offset := (n - 1) * rawPageBytes
	data := make([]byte, min(rawPageBytes+utf8.UTFMax, stored.Size-offset))
	if _, err := stored.ReadAt(r.Context(), data, offset); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	start := 0
	end := nextRune(data, min(rawPageBytes, len(data)))
	next := n + 1
	if n == pages {
		next = 0
	}
	if n > 1 {
		start = nextRune(data, 0)
	}
	return &rawPage{
		Text:     strings.ToValidUTF8(string(data[start:end]), "\uFFFD"),
		Start:    offset + int64(start),
		End:      offset + int64(end),
		Size:     stored.Size,
		Number:   n,
		Pages:    pages,
		Previous: n - 1,
		Next:     next,
	}, nil
}

// nextRune moves a cut past the character that it would split.
func nextRune(data []byte, cut int) int {
	limit := min(cut+utf8.UTFMax-1, len(data))
	for cut < limit && !utf8.RuneStart(data[cut]) {
		cut++
	}
	return cut
}
