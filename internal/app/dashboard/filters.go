package dashboard

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"contextweaver/internal/govern/audit"
)

const (
	maxFilterLength = 1000 // characters
	// inputTime is how a datetime-local input writes a time.
	inputTime = "2006-01-02T15:04:05"
)

// filters are the form above a list of events, as it was filled in.
type filters struct {
	Words, Server, Tool, Outcome, Principal, Since, Until string
}

func filtersOf(r request) *filters {
	get := func(name string) string { return strings.TrimSpace(r.FormValue(name)) }
	return &filters{
		Words:     get("q"),
		Server:    get("server"),
		Tool:      get("tool"),
		Outcome:   get("outcome"),
		Principal: get("principal"),
		Since:     get("since"),
		Until:     get("until"),
	}
}

// Any reports whether a field is filled in.
func (f *filters) Any() bool { return *f != filters{} }

// narrow adds the filters to q. Its errors are for the visitor.
func (f *filters) narrow(q *audit.Query, outcomes []string) error {
	var badSince, badUntil error
	q.Since, badSince = parseTime("From", &f.Since)
	q.Until, badUntil = parseTime("Before", &f.Until)
	if err := errors.Join(badSince, badUntil); err != nil {
		return err
	}
	if !q.Until.IsZero() && !q.Since.Before(q.Until) {
		return errors.New("“From” must be earlier than “Before”")
	}
	if f.Outcome != "" && !slices.Contains(outcomes, f.Outcome) {
		return fmt.Errorf("“%.40s” is no outcome; choose one of %s", f.Outcome, strings.Join(outcomes, ", "))
	}
	for _, text := range []string{f.Words, f.Server, f.Tool, f.Principal} {
		if utf8.RuneCountInString(text) > maxFilterLength {
			return fmt.Errorf("“%.20s…” has over %d characters; use a part of it", text, maxFilterLength)
		}
	}
	q.Words, q.Server, q.Tool, q.Outcome, q.Principal = f.Words, f.Server, f.Tool, f.Outcome, f.Principal
	return nil
}

// parseTime reads a time, which is in UTC unless it says otherwise, and rewrites text as the form can show it.
func parseTime(field string, text *string) (time.Time, error) {
	if *text == "" {
		return time.Time{}, nil
	}
	for _, layout := range []string{time.RFC3339, inputTime, "2006-01-02T15:04", time.DateOnly} {
		if t, err := time.Parse(layout, strings.Replace(*text, " ", "T", 1)); err == nil {
			*text = t.UTC().Format(inputTime)
			return t, nil
		}
	}
	return time.Time{}, fmt.Errorf("“%s” is “%.40s”, which is no time; write it like 2026-03-01 or 2026-03-01T14:30", field, *text)
}

// suggestions are the names that the form offers.
type suggestions struct{ Servers, Tools, Principals []string }

// suggest takes the names from the totals, which cost no pass over the events.
func (d *dashboard) suggest(r request) (s suggestions) {
	totals, _ := d.Events.Totals(r.Context(), r.who, audit.TotalsQuery{}) // The form works without them.
	for _, tool := range totals.ByTool {
		server, _, ok := strings.Cut(tool.Name, ".")
		if !ok || !r.who.MayCall(tool.Name) {
			continue
		}
		s.Tools = append(s.Tools, tool.Name)
		if !slices.Contains(s.Servers, server) {
			s.Servers = append(s.Servers, server)
		}
	}
	for _, principal := range totals.ByPrincipal {
		if principal.Name != audit.Other {
			s.Principals = append(s.Principals, principal.Name)
		}
	}
	return s
}
