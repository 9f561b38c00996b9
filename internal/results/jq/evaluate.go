package jq

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/itchyny/gojq"

	"contextweaver/internal/base/rawjson"
)

// errFull stops a filter whose further output is not wanted.
var errFull = errors.New("the output is full")

// evaluate runs a query in this process, with no limit of time or memory.
func evaluate(q Query, input []byte) (Output, error) {
	p, err := parse(q.Filter)
	if err != nil {
		return Output{}, err
	}
	if !rawjson.Valid(input) {
		return Output{}, errors.New("the data is not valid JSON; use grep or search")
	}
	c := collector{Query: q}
	err = p.onRaw(bytes.TrimSpace(input), c.add)
	if isPlainHalt(err) || errors.Is(err, errFull) {
		err = nil
	}
	switch {
	case err != nil && c.results > 0 && !q.Single:
		return Output{}, fmt.Errorf("at result %d: %w", c.results+1, err)
	case err != nil:
		return Output{}, err
	case q.Single && c.results == 0:
		return Output{}, errors.New("the filter yields no value, and one is needed; " +
			"loosen it, or wrap it in [ ] to get an array")
	case c.size < q.Offset:
		return Output{}, fmt.Errorf("offset %d is past the filter's output of %d bytes; leave it out", q.Offset, c.size)
	}
	return c.out, nil
}

// isPlainHalt reports whether the filter ended itself with halt, which unlike
// halt_error is no failure.
func isPlainHalt(err error) bool {
	halt, ok := errors.AsType[*gojq.HaltError](err)
	return ok && halt.Value() == nil
}

func parse(filter string) (*pipeline, error) {
	query, err := gojq.Parse(filter)
	if syntax, ok := errors.AsType[*gojq.ParseError](err); ok {
		end := min(syntax.Offset, len(filter))
		return nil, fmt.Errorf("syntax error at the end of `%s`: %w", filter[max(0, end-40):end], err)
	}
	if err != nil {
		return nil, err
	}
	// Stages are compiled only when data reaches them. Compiling the whole filter
	// here reports a misspelt name whatever the data.
	if _, err := compile(query); err != nil {
		return nil, err
	}
	return newPipeline(stagesOf(query)), nil
}

// compile gives a filter no environment, modules or further inputs.
func compile(query *gojq.Query) (*gojq.Code, error) {
	// gojq forgets the order of keys, but filters written for jq use this name.
	keys := termQuery(gojq.Term{Type: gojq.TermTypeFunc, Func: &gojq.Func{Name: "keys"}})
	alias := &gojq.FuncDef{Name: "keys_unsorted", Body: keys}
	whole := *query
	whole.FuncDefs = append([]*gojq.FuncDef{alias}, query.FuncDefs...)
	return gojq.Compile(&whole)
}

// A collector keeps the part of the output that its query asks for.
type collector struct {
	Query
	out     Output
	results int64  // how many the filter has yielded
	size    int64  // bytes of output so far, skipped ones included
	line    []byte // the latest result; reused
}

func (c *collector) add(result any) error {
	c.results++
	if c.Single {
		if c.results > 1 {
			return errors.New("the filter yields several values, and one is needed; " +
				"wrap it in [ ] to get an array, or in first( )")
		}
		c.line = appendJSON(nil, result)
	} else {
		c.line = append(appendText(c.line[:0], result), '\n')
	}
	toSkip := max(0, c.Offset-c.size)
	wanted := c.line[min(toSkip, int64(len(c.line))):]
	c.size += int64(len(c.line))
	room := max(0, c.MaxBytes-len(c.out.Text))
	c.out.Text = append(c.out.Text, wanted[:min(room, len(wanted))]...)
	if len(wanted) > room {
		c.out.More = true
		return errFull
	}
	return nil
}
