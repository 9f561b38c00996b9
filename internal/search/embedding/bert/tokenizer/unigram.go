package tokenizer

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"contextweaver/internal/base/rawjson"
)

const (
	// wordStart is SentencePiece's sign for the space before a word.
	wordStart = "▁"
	// unknownPenalty is how far an unknown character scores below the rarest piece.
	unknownPenalty = 10
)

// A unigram splits each word into the pieces that are likeliest together.
type unigram struct {
	characters   characterMap
	ids          map[string]int32
	scores       []float64 // log probabilities, by id
	longest      int       // bytes in the longest piece
	unknown      int32
	unknownScore float64
}

func parseUnigram(file, settings map[string][]byte) (_ model, size int, _ error) {
	var steps []string
	for step := range rawjson.Elements(rawjson.Get(file["pre_tokenizer"], "pretokenizers")) {
		steps = append(steps, rawjson.GetString(step, "type")+rawjson.GetString(step, "replacement"))
	}
	if !slices.Equal(steps, []string{"WhitespaceSplit", "Metaspace" + wordStart}) {
		return nil, 0, fmt.Errorf("it splits words in its own way: %w", errUnsupported)
	}
	characters, err := parseCharacterMap(rawjson.GetString(file["normalizer"], "precompiled_charsmap"))
	if err != nil {
		return nil, 0, err
	}
	u := &unigram{characters: characters, ids: map[string]int32{}}
	var pair [][]byte
	for entry := range rawjson.Elements(settings["vocab"]) {
		pair = slices.AppendSeq(pair[:0], rawjson.Elements(entry))
		if len(pair) != 2 {
			return nil, 0, errors.New("its vocabulary is not a list of pieces and scores")
		}
		piece := rawjson.GetString(pair[0])
		score, err := strconv.ParseFloat(string(pair[1]), 64)
		if err != nil {
			return nil, 0, fmt.Errorf("the score of %q: %w", piece, err)
		}
		u.ids[piece] = int32(len(u.scores))
		u.scores = append(u.scores, score)
		u.longest = max(u.longest, len(piece))
	}
	unknown, err := strconv.Atoi(string(settings["unk_id"]))
	if err != nil || unknown < 0 || unknown >= len(u.scores) {
		return nil, 0, errors.New("its vocabulary lacks the unknown token")
	}
	u.unknown = int32(unknown)
	u.unknownScore = slices.Min(u.scores) - unknownPenalty
	return u, len(u.scores), nil
}

func (u *unigram) appendTokens(ids []int32, text string, limit int) []int32 {
	for word := range strings.FieldsSeq(u.characters.normalize(text)) {
		if len(ids) >= limit {
			break
		}
		ids = u.appendWord(ids, wordStart+strings.TrimPrefix(word, wordStart))
	}
	return ids
}

// A path is the best way to split a word up to some point, known by its last piece.
type path struct {
	score  float64
	id     int32
	length int32 // of the piece, in bytes; 0 until a path is found
}

// appendWord is Viterbi's algorithm.
func (u *unigram) appendWord(ids []int32, word string) []int32 {
	best := make([]path, len(word)+1)
	offer := func(start, end int, id int32, score float64) {
		score += best[start].score
		if best[end].length == 0 || score > best[end].score {
			best[end] = path{score, id, int32(end - start)}
		}
	}
	for start, r := range word {
		next := start + utf8.RuneLen(r)
		if _, known := u.ids[word[start:next]]; !known {
			offer(start, next, u.unknown, u.unknownScore)
		}
		for end := next; end <= min(len(word), start+u.longest); end++ {
			if end < len(word) && !utf8.RuneStart(word[end]) {
				continue
			}
			if id, known := u.ids[word[start:end]]; known {
				offer(start, end, id, u.scores[id])
			}
		}
	}

	before := len(ids)
	for end := len(word); end > 0; end -= int(best[end].length) {
		id := best[end].id
		stillUnknown := id == u.unknown && len(ids) > before && ids[len(ids)-1] == id
		if !stillUnknown {
			ids = append(ids, id)
		}
	}
	slices.Reverse(ids[before:])
	return ids
}
