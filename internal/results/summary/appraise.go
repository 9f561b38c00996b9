package summary

import (
	"iter"
	"math"
	"slices"
)

// appraise gives each line of output its worth, from four signals: its own words,
// the errors around it, how near it is to where the command exits, and how rare it is.
func (s *survey) appraise(lines []*line) {
	w := &weights
	above, below := heatOf(slices.All(lines), len(lines), w.afterError), heatOf(slices.Backward(lines), len(lines), w.beforeError)
	exits, onsets := exitPulls(lines), onsetPulls(lines)
	intentWeight := s.query.weight(s.query.intent)
	for i, l := range lines {
		rarity := l.alike.rarity()
		own := w.severity[l.severity] * (1 + w.errorAtExit*exits[i]) * rarity
		switch {
		case l.severity >= failure && hasLocation(l.bare):
			own *= w.located
		case l.isDetail():
			own *= w.detail
		case l.severity == mention:
			own *= max(above[i], below[i]) // By itself it means nothing.
		}
		setting := (w.nearError*max(above[i], below[i]) + w.nearExit*exits[i]) * rarity * rarity
		if l.index == 0 && l.alike.count <= 2 {
			// A rare line among routine ones is news, and more so just before errors begin.
			routine := l.entry.set.shapes.routine()
			setting += w.rareLine * math.Pow(routine, w.routinePower) * (1 + onsets[i])
		}
		l.worth = own + setting*l.substance()
		if l.worth > w.leastLine && intentWeight > 0 {
			l.worth += w.asked * s.query.weight(l.terms&s.query.intent) / intentWeight
		}
		// Where a thing began matters more than where it recurred.
		if first := l.alike.first; l != first && l.index+first.index == 0 && !first.isPass && l.entry.areTooMany(l.alike.count) {
			first.worth, l.worth = max(first.worth, l.worth), l.worth*w.recurring
		}
	}
}

// heatOf returns for each line the strength of the errors that come before it in
// a direction, less what their distance takes.
func heatOf(lines iter.Seq2[int, *line], n int, perLine float64) []float64 {
	heat := make([]float64, n)
	var source, last *line
	carried := 0.0
	for i, l := range lines {
		switch {
		case source == nil:
		case l.isPass:
			carried = 0
		case source.entry == l.entry:
			carried *= weights.inReport
		default:
			carried *= math.Pow(perLine, distance(last, l))
		}
		heat[i], last = carried, l
		strength := weights.severity[l.severity] * l.alike.rarity()
		headsTrouble := l.severity == trouble && l.index == 0 && !l.isLast
		if (l.severity >= destructive || headsTrouble) && strength >= carried {
			source, carried = l, strength
		}
	}
	return heat
}

func distance(a, b *line) float64 { return math.Abs(float64(a.position - b.position)) }

// exitPulls returns how near each line is above a failing exit, or above the end.
// Those after the first exit often only pass its status on, and pull less.
func exitPulls(lines []*line) []float64 {
	pulls := make([]float64, len(lines))
	first := slices.IndexFunc(lines, func(l *line) bool { return l.isExit })
	pull := weights.quietEnd
	if first >= 0 {
		pull *= weights.laterExit
	}
	for i, l := range slices.Backward(lines) {
		if i+1 < len(lines) {
			pull *= math.Pow(weights.exitDecay, distance(l, lines[i+1]))
		}
		switch {
		case i == first:
			pull = 1
		case l.isExit:
			pull = max(pull, weights.laterExit)
		}
		pulls[i] = pull
	}
	return pulls
}

// onsetPulls returns how near each line is above the first of a run of errors.
func onsetPulls(lines []*line) []float64 {
	pulls := make([]float64, len(lines))
	pull := 0.0
	for i, l := range slices.Backward(lines) {
		if i+1 < len(lines) {
			pull *= math.Pow(weights.onsetDecay, distance(l, lines[i+1]))
		}
		pulls[i] = pull
		if l.severity >= failure && l.alike.count > 2 {
			pull = 1
		}
	}
	return pulls
}

// substance is 1 for a line that may say something, and less for one that is
// drawn, is a frame of a library, or is mostly hashes.
func (l *line) substance() float64 {
	const longNumber = 10
	letters, opaque := 0, 0
	for spelling, at := range scan(l.bare) {
		if at.isVariable && len(spelling) >= longNumber {
			opaque += len(spelling)
		} else {
			letters += len(spelling)
		}
	}
	switch {
	case letters == 0 || l.isPass:
		return 0
	case l.indent > 0 && containsAny(l.bare, libraryPaths):
		return weights.library
	}
	return float64(letters) / float64(letters+2*opaque)
}

// isDetail reports whether a line says what a failure expected or got.
func (l *line) isDetail() bool { return l.severity == mention && l.entry.severity >= failure }
