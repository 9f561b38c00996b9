package view

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"contextweaver/internal/results/part"
)

// part shows a named unit, or what is left of it after the offset.
func (v viewer) part(ctx context.Context) (Page, error) {
	data, release, err := stored(v.a).readToSplit(ctx)
	if err != nil {
		return Page{}, err
	}
	defer release()
	p, err := findPart(data, v.sel.Part)
	if err != nil {
		return Page{}, err
	}
	if v.sel.Offset > 0 && v.sel.Offset >= int64(p.End) {
		return Page{}, badSelector("offset %d is past the part, which ends at byte %d; leave it out", v.sel.Offset, p.End)
	}
	raw, start, err := v.read(ctx, max(int64(p.Start), v.sel.Offset), int64(p.End))
	if err != nil {
		return Page{}, err
	}
	w := window{raw: raw, start: start, isLast: int(start)+len(raw) == p.End}
	switch {
	case p.Doubt != "":
		w.remark = fmt.Sprintf("This is lines %d-%d. %s", p.First, p.Last, p.Doubt)
	case p.Start == p.End:
		w.remark = "The file is empty."
	}
	firstShown := p.First + strings.Count(string(data[p.Start:max(int(start), p.Start)]), "\n")
	return v.show(w, func(shown string, next int64) (string, Selector) {
		line := firstShown + strings.Count(shown, "\n")
		where := fmt.Sprintf("Cut inside line %d", line)
		if strings.HasSuffix(shown, "\n") {
			where = fmt.Sprintf("Cut after line %d", line-1)
		}
		return fmt.Sprintf("%s; the part is lines %d-%d.", where, p.First, p.Last), Selector{Part: v.sel.Part, Offset: next}
	})
}

// extractPart returns the exact text of a named unit as a JSON string.
func extractPart(ctx context.Context, t text, name string, maxBytes int) (json.RawMessage, error) {
	data, release, err := t.readToSplit(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	p, err := findPart(data, name)
	if err != nil {
		return nil, err
	}
	if p.Doubt != "" {
		return nil, badSelector("part %q is lines %d-%d. %s View them, then use lines", name, p.First, p.Last, p.Doubt)
	}
	return asString(data[p.Start:p.End], maxBytes)
}

// findPart returns the place of a named unit.
func findPart(data []byte, name string) (part.Part, error) {
	p, err := part.Find(data, name)
	if err != nil {
		return p, badSelector("%v", err)
	}
	return p, nil
}
