package nearest

import (
	"cmp"
	"hash/fnv"
	"math"
	"slices"

	"contextweaver/internal/search/embedding"
	"contextweaver/internal/search/lexical"
)

const (
	maxTies     = 3       // on the shortlist
	maxAsked    = 16      // words of the question
	maxWords    = 20_000  // distinct ones of the payload; further ones mean nothing
	maxPassages = 100_000 // distinct ones
	maxRead     = 1 << 20 // passages, with repeats
)

// leastDeviation keeps a word that is far from every passage from counting much.
const leastDeviation = 0.03

// A scorer ranks passages by the vectors of their words. For each word of the
// question a passage has its nearest word, and scores by how much nearer that is
// than other passages' are.
type scorer struct {
	model embedding.WordModel
	asked [][]float32 // a unit vector for each word of the question

	runs      map[string]*run
	seen      map[uint64]bool
	serials   []int
	nearness  [][]float32 // by asked word, then by passage
	scales    []scale     // of each asked word's nearness, once all passages are read
	inPassage []*run
}

// A run is a word, or several that are written as one.
type run struct {
	hash     uint64
	nearness []float32 // to each asked word
}

func newScorer(model embedding.WordModel, question string) (*scorer, error) {
	s := &scorer{model: model, runs: map[string]*run{}, seen: map[uint64]bool{}}
	if err := model.Load(); err != nil {
		return nil, err
	}
	for text := range terms([]byte(question)) {
		s.asked = append(s.asked, s.vectors(text)...)
	}
	s.asked = s.asked[:min(len(s.asked), maxAsked)]
	s.nearness = make([][]float32, len(s.asked))
	return s, nil
}

func (s *scorer) vectors(text []byte) (vectors [][]float32) {
	for word := range lexical.Words(text) {
		if !lexical.IsStopWord(lexical.AppendFolded(nil, word)) {
			vectors = append(vectors, s.model.WordVectors(string(word))...)
		}
	}
	return vectors
}

// add scores a passage, unless an earlier one has the same words. It reports
// whether there is room for more.
func (s *scorer) add(p *passage) bool {
	s.inPassage = s.inPassage[:0]
	var hash uint64
	for _, part := range p.parts {
		for text := range terms(part) {
			if r := s.runOf(text); r != nil {
				s.inPassage = append(s.inPassage, r)
				hash = hash*31 + r.hash
			}
		}
	}
	if len(s.inPassage) > 0 && !s.seen[hash] {
		s.seen[hash] = true
		s.serials = append(s.serials, p.serial)
		for i := range s.asked {
			var nearest float32
			for _, r := range s.inPassage {
				nearest = max(nearest, r.nearness[i])
			}
			s.nearness[i] = append(s.nearness[i], nearest)
		}
	}
	return len(s.serials) < maxPassages && p.serial < maxRead
}

func (s *scorer) runOf(text []byte) *run {
	r := s.runs[string(text)]
	if r != nil || len(s.runs) == maxWords {
		return r
	}
	hash := fnv.New64a()
	hash.Write(text)
	r = &run{hash.Sum64(), make([]float32, len(s.asked))}
	for _, vector := range s.vectors(text) {
		for i, asked := range s.asked {
			r.nearness[i] = max(r.nearness[i], embedding.Dot(asked, vector))
		}
	}
	s.runs[string(text)] = r
	return r
}

type scored struct {
	serial int
	score  float32
}

// best returns the n passages that score highest, best first.
func (s *scorer) best(n int) []scored {
	all := make([]scored, len(s.serials))
	for i, serial := range s.serials {
		all[i].serial = serial
	}
	for _, nearness := range s.nearness {
		scale := scaleOf(nearness, leastDeviation)
		s.scales = append(s.scales, scale)
		for i, x := range nearness {
			all[i].score += max(scale.z(x), 0)
		}
	}
	slices.SortFunc(all, func(a, b scored) int { return cmp.Or(cmp.Compare(b.score, a.score), a.serial-b.serial) })
	// Passages that score the same do so for the same words, and must not fill the list.
	var best []scored
	for _, p := range all {
		isRepeat := len(best) >= maxTies && best[len(best)-maxTies].score == p.score
		if !isRepeat && len(best) < n {
			best = append(best, p)
		}
	}
	return best
}

// nearestPart returns the value of a row that holds the best word, or the piece of a text.
func (s *scorer) nearestPart(p *passage) []byte {
	nearest, best := p.parts[1], float32(0)
	for _, part := range p.parts[1:] {
		for text := range terms(part) {
			r := s.runOf(text)
			for i := 0; r != nil && i < len(s.scales); i++ {
				if z := s.scales[i].z(r.nearness[i]); z > best {
					nearest, best = part, z
				}
			}
		}
	}
	return nearest
}

// A scale turns values into standard scores, since each model has its own range of cosines.
type scale struct{ mean, deviation float32 }

// scaleOf adds slack to the deviation.
func scaleOf(values []float32, slack float32) scale {
	var sum, squares float64
	for _, x := range values {
		sum += float64(x)
		squares += float64(x) * float64(x)
	}
	n := float64(max(len(values), 1))
	mean := sum / n
	return scale{float32(mean), float32(math.Sqrt(max(squares/n-mean*mean, 1e-12))) + slack}
}

func (s scale) z(x float32) float32 { return (x - s.mean) / s.deviation }
