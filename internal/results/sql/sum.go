package sql

import (
	"errors"
	"fmt"
	"math"

	"contextweaver/internal/base/safetext"

	"github.com/ncruces/go-sqlite3"
)

// A sum stands in for SQLite's sum, which leaves 5.55e-17 of 0.1 + 0.2 - 0.3.
// It adds numbers of up to six decimals as the decimals that they were written as,
// and refuses text such as "1.5G", of which SQLite would take the first digits.
type sum struct {
	values, floats int
	whole          int64   // the integers, and the whole parts of decimals
	millionths     int64   // the fractions of decimals
	rest, lost     float64 // all other floats, and what rounding took from their total
	hasOverflowed  bool
}

const million = 1e6

func newSum() sqlite3.AggregateFunction { return &sum{} }

// Step adds a row.
func (s *sum) Step(ctx sqlite3.Context, arg ...sqlite3.Value) {
	if arg[0].NumericType() == sqlite3.TEXT && len(arg[0].RawText()) > 0 {
		ctx.ResultError(fmt.Errorf("sum met the text %q, which is no number; leave such rows out, or use replace and cast",
			safetext.Clip(arg[0].Text(), maxExampleBytes)))
		return
	}
	s.add(arg[0], 1)
}

// Inverse takes away a row that has left a window.
func (s *sum) Inverse(_ sqlite3.Context, arg ...sqlite3.Value) { s.add(arg[0], -1) }

func (s *sum) add(value sqlite3.Value, sign int) {
	switch value.NumericType() {
	case sqlite3.NULL:
		return
	case sqlite3.INTEGER:
		s.addWhole(int64(sign) * value.Int64())
	default:
		s.floats += sign
		s.addFloat(float64(sign) * value.Float())
	}
	s.values += sign
}

func (s *sum) addWhole(n int64) {
	total := s.whole + n
	if (total > s.whole) != (n > 0) {
		s.hasOverflowed = true
		s.addInexact(float64(n))
		return
	}
	s.whole = total
}

func (s *sum) addFloat(value float64) {
	const (
		tolerance = 1e-15   // a few units in the last place, as a product of decimals is off by
		maxExact  = 1 << 53 // of the integers that a float holds
	)
	scaled := value * million
	rounded := math.Round(scaled)
	isDecimal := math.Abs(scaled) < maxExact && math.Abs(scaled-rounded) <= math.Abs(scaled)*tolerance
	if !isDecimal {
		s.addInexact(value)
		return
	}
	s.addWhole(int64(rounded) / million)
	s.millionths += int64(rounded) % million
}

// addInexact is Neumaier's compensated addition, which SQLite uses too.
func (s *sum) addInexact(value float64) {
	total := s.rest + value
	switch {
	case math.IsInf(total, 0):
	case math.Abs(s.rest) > math.Abs(value):
		s.lost += (s.rest - total) + value
	default:
		s.lost += (value - total) + s.rest
	}
	s.rest = total
}

// Value gives the sum so far.
func (s *sum) Value(ctx sqlite3.Context) {
	switch {
	case s.values == 0:
		ctx.ResultNull()
	case s.floats > 0:
		decimals := (float64(s.whole)*million + float64(s.millionths)) / million
		ctx.ResultFloat(decimals + s.rest + s.lost)
	case s.hasOverflowed:
		ctx.ResultError(errors.New("integer overflow in sum; total gives a float"))
	default:
		ctx.ResultInt64(s.whole + s.millionths/million)
	}
}
