package jq

import (
	"slices"

	"github.com/itchyny/gojq"

	"contextweaver/internal/base/rawjson"
)

// A pipeline is a stage and all that follow it. The nil pipeline is ".".
type pipeline struct {
	stage
	rest *pipeline
	code *gojq.Code // of the whole pipeline, compiled when first needed
}

// A sink takes one result. Its error stops the filter.
type sink func(result any) error

func newPipeline(stages []stage) (p *pipeline) {
	for _, s := range slices.Backward(stages) {
		p = &pipeline{stage: s, rest: p}
	}
	return p
}

// on runs the pipeline on a value of any type.
func (p *pipeline) on(value any, emit sink) error {
	if p == nil {
		return emit(value)
	}
	switch value := value.(type) {
	case raw:
		return p.onRaw(value, emit)
	case list:
		return p.onList(value, emit)
	}
	return p.onDecoded(value, emit)
}

// onRaw decodes no more than it must. Every case that is not plain, errors
// included, is left to gojq.
func (p *pipeline) onRaw(value raw, emit sink) error {
	isObject, isArray := value[0] == '{', value[0] == '['
	switch {
	case p == nil:
		return emit(value)
	case p.kind == member && isObject:
		return p.rest.onRaw(memberOf(value, p.key), emit)
	case p.kind == index && isArray:
		return p.rest.onRaw(elementOf(value, p.from), emit)
	case p.kind == slice && isArray:
		return p.rest.on(sliceOf(value, p.from, p.to), emit)
	case p.kind == iterate && isArray:
		for element := range rawjson.Elements(value) {
			if err := p.rest.onRaw(element, emit); err != nil {
				return err
			}
		}
		return nil
	case p.kind == shallow && (isObject || isArray):
		withNullChildren := decodeContainer(value, func([]byte) any { return nil })
		return p.onDecoded(withNullChildren, emit)
	case p.kind == collect:
		return p.collect(value, emit)
	case p.kind == selection:
		return p.inner.onRaw(value, func(verdict any) error {
			if !isTruthy(decode(verdict)) {
				return nil
			}
			return p.rest.onRaw(value, emit)
		})
	}
	return p.onDecoded(decodeRaw(value), emit)
}

// isTruthy is jq's rule for conditions: all but null and false are true.
func isTruthy(value any) bool { return value != nil && value != false }

// onList is onRaw for an array that an earlier stage made.
func (p *pipeline) onList(elements list, emit sink) error {
	switch {
	case p.kind == iterate:
		for _, element := range elements {
			if err := p.rest.on(element, emit); err != nil {
				return err
			}
		}
		return nil
	case p.kind == index && p.from >= 0 && p.from < len(elements):
		return p.rest.on(elements[p.from], emit)
	case p.kind == slice:
		from, to := bounds(p.from, p.to, len(elements))
		return p.rest.on(elements[from:to], emit)
	case p.kind == shallow:
		return p.onDecoded(make([]any, len(elements)), emit)
	case p.kind == collect:
		return p.collect(elements, emit)
	}
	return p.onDecoded(decode(elements), emit)
}

// collect passes on all the results of the inner pipeline as one array.
func (p *pipeline) collect(value any, emit sink) error {
	results := list{}
	err := p.inner.on(value, func(result any) error {
		results = append(results, result)
		return nil
	})
	if err != nil {
		return err
	}
	return p.rest.on(results, emit)
}

// onDecoded has gojq run this stage and all that follow it.
func (p *pipeline) onDecoded(value any, emit sink) (err error) {
	if p.code == nil {
		if p.code, err = compile(p.joined()); err != nil {
			return err
		}
	}
	results := p.code.Run(value)
	for {
		result, ok := results.Next()
		if !ok {
			return nil
		}
		if err, failed := result.(error); failed {
			return err
		}
		if err := emit(result); err != nil {
			return err
		}
	}
}

// joined returns the pipeline as one query again.
func (p *pipeline) joined() *gojq.Query {
	if p.rest == nil {
		return p.query
	}
	return &gojq.Query{Left: p.query, Op: gojq.OpPipe, Right: p.rest.joined()}
}

// memberOf takes the last of duplicate keys, as jq does.
func memberOf(object raw, key string) (found raw) {
	for name, value := range rawjson.Members(object) {
		if string(name) == key {
			found = value
		}
	}
	if found == nil {
		return raw("null")
	}
	return found
}

func elementOf(array raw, at int) raw {
	if at < 0 {
		at += lengthOf(array)
	}
	for element := range rawjson.Elements(array) {
		if at == 0 {
			return element
		}
		at--
	}
	return raw("null")
}

func sliceOf(array raw, from, to int) list {
	from, to = bounds(from, to, lengthOf(array))
	elements, at := make(list, 0, to-from), 0
	for element := range rawjson.Elements(array) {
		if at >= to {
			break
		}
		if at >= from {
			elements = append(elements, raw(element))
		}
		at++
	}
	return elements
}

// bounds turns the ends of a jq slice into those of a Go slice.
func bounds(from, to, length int) (lo, hi int) {
	clamp := func(at int) int {
		if at < 0 {
			at += length
		}
		return min(max(at, 0), length)
	}
	return clamp(from), max(clamp(from), clamp(to))
}

func lengthOf(array []byte) (n int) {
	for range rawjson.Elements(array) {
		n++
	}
	return n
}
