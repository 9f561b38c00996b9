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
	if halt, ok := errors.AsType[*gojq.HaltError](err); ok && halt.Value() == nil || errors.Is(err, errFull) {
		err = nil
	}
	switch {
	case err != nil && c.results > 0 && !q.Single:
		return Output{}, fmt.Errorf("at result %d: %w", c.results+1, err)
	case err != nil:
		return Output{}, err
	case q.Single && c.results == 0:
		return Output{}, errors.New("the filter yields no value, and one is needed; loosen it, or wrap it in [ ] to get an array")
	case c.size < q.Offset:
		return Output{}, fmt.Errorf("offset %d is past the filter's output of %d bytes; leave it out", q.Offset, c.size)
	}
	return c.out, nil
}

func parse(filter string) (*pipeline, error) {
	query, err := gojq.Parse(filter)
	if fault, ok := errors.AsType[*gojq.ParseError](err); ok {
		end := min(fault.Offset, len(filter))
		return nil, fmt.Errorf("syntax error at the end of `%s`: %w", filter[max(0, end-40):end], err)
	}
	// Stages are compiled as data reaches them, but a misspelt name is always wrong.
	if err == nil {
		_, err = compile(query)
	}
	if err != nil {
		return nil, err
	}
	return newPipeline(stagesOf(query)), nil
}

// compile gives a filter no environment, modules or further inputs.
func compile(query *gojq.Query) (*gojq.Code, error) {
	// gojq forgets the order of keys, but filters written for jq use this name.
	alias := &gojq.FuncDef{Name: "keys_unsorted", Body: termQuery(gojq.Term{Type: gojq.TermTypeFunc, Func: &gojq.Func{Name: "keys"}})}
	whole := *query
	whole.FuncDefs = append([]*gojq.FuncDef{alias}, query.FuncDefs...)
	return gojq.Compile(&whole)
}

// A collector keeps the part of the output that its query asks for.
type collector struct {
	Query
	out           Output
	results, size int64 // so far; size is in bytes
	line          []byte
}

func (c *collector) add(result any) error {
	c.results++
	if c.Single {
		if c.results > 1 {
			return errors.New("the filter yields several values, and one is needed; wrap it in [ ] to get an array, or in first( )")
		}
		c.line = appendJSON(nil, result)
	} else {
		c.line = append(appendText(c.line[:0], result), '\n')
	}
	wanted := c.line[min(max(0, c.Offset-c.size), int64(len(c.line))):]
	c.size += int64(len(c.line))
	room := max(0, c.MaxBytes-len(c.out.Text))
	c.out.Text = append(c.out.Text, wanted[:min(room, len(wanted))]...)
	if c.out.More = len(wanted) > room; c.out.More {
		return errFull
	}
	return nil
}
