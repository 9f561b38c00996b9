package dashboard

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"contextweaver/internal/base/fault"
	"contextweaver/internal/results/artifactstore"
)

// rawPageBytes is how much of a raw result one page shows.
const rawPageBytes = 64 << 10

// A place is a part of a raw result that a summary quotes.
type place struct {
	Start, End int64
	// Name is its line or, where lines are too few to tell places apart, its first byte.
	Name string
	// Page is the one on which it starts.
	Page int64
}

// placesOf returns the places of spans in order, with those that touch made one.
func placesOf(ctx context.Context, stored *artifactstore.Artifact, spans [][2]int) (places []place, err error) {
	const lineBreakBytes = 2
	var lastLine int64
	sharesLines := false
	for _, span := range slices.SortedFunc(slices.Values(spans), func(a, b [2]int) int { return a[0] - b[0] }) {
		start, end := int64(span[0]), min(int64(span[1]), stored.Size)
		if start < 0 || start >= end {
			continue
		}
		if n := len(places); n > 0 && start <= places[n-1].End+lineBreakBytes {
			places[n-1].End = max(places[n-1].End, end)
			continue
		}
		line, err := stored.LineAt(ctx, start)
		if err != nil {
			return nil, err
		}
		sharesLines = sharesLines || line == lastLine
		lastLine = line
		places = append(places, place{Start: start, End: end, Name: "line " + itoa(line), Page: start/rawPageBytes + 1})
	}
	if sharesLines {
		for i := range places {
			places[i].Name = "byte " + itoa(places[i].Start)
		}
	}
	return places, nil
}

func itoa(n int64) string { return strconv.FormatInt(n, 10) }

// A rawPage is the bytes of an artifact from Start up to End.
type rawPage struct {
	Pieces                  []piece
	Start, End, Size        int64
	FirstLine, LastLine     int64
	Number, Pages, Previous int64
	Next                    int64 // 0 on the last page
}

// A piece is text of a page that is marked all through, or not at all.
type piece struct {
	Text  string
	Place *place // nil if it is not marked
}

func readPage(r request, stored *artifactstore.Artifact, places []place) (*rawPage, error) {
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
	data = data[:nextRune(data, min(rawPageBytes, len(data)))]
	if n > 1 {
		skipped := nextRune(data, 0)
		data = data[skipped:]
		offset += int64(skipped)
	}
	page := &rawPage{
		Pieces:   piecesOf(data, offset, places),
		Start:    offset,
		End:      offset + int64(len(data)),
		Size:     stored.Size,
		Number:   n,
		Pages:    pages,
		Previous: n - 1,
	}
	if n < pages {
		page.Next = n + 1
	}
	page.FirstLine, err = stored.LineAt(r.Context(), offset)
	page.LastLine = page.FirstLine + int64(bytes.Count(bytes.TrimSuffix(data, []byte("\n")), []byte("\n")))
	return page, err
}

// piecesOf splits data, which stands at offset, where places start and end.
func piecesOf(data []byte, offset int64, places []place) (pieces []piece) {
	done := 0
	addUpTo := func(end int64, in *place) {
		cut := nextRune(data, int(min(max(end-offset, 0), int64(len(data)))))
		if cut > done {
			pieces = append(pieces, piece{strings.ToValidUTF8(string(data[done:cut]), "\uFFFD"), in})
			done = cut
		}
	}
	for i := range places {
		addUpTo(places[i].Start, nil)
		addUpTo(places[i].End, &places[i])
	}
	addUpTo(offset+int64(len(data)), nil)
	return pieces
}

// nextRune moves a cut past the character that it would split.
func nextRune(data []byte, cut int) int {
	limit := min(cut+utf8.UTFMax-1, len(data))
	for cut < limit && !utf8.RuneStart(data[cut]) {
		cut++
	}
	return cut
}
