// Package tokenizer splits text into the tokens of a BERT model, as the model's
// tokenizer.json prescribes. It knows BERT's WordPiece, and the SentencePiece
// Unigram of multilingual models.
package tokenizer

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"contextweaver/internal/base/rawjson"
)

// MaxTextBytes is how much of a text is read.
const MaxTextBytes = 64 << 10

// errUnsupported marks a sound file that describes another kind of tokenizer.
var errUnsupported = errors.New("only BERT's WordPiece and XLM-R's Unigram tokenizers are supported")

// A Tokenizer is safe for concurrent use.
type Tokenizer struct {
	model       model
	size        int
	added       []addedToken // longest first
	first, last int32        // the special tokens around a text
}

// A model appends the tokens of a text to ids. It may stop once there are limit of them.
type model interface {
	appendTokens(ids []int32, text string, limit int) []int32
}

// An addedToken, such as [SEP], is recognized in the text before that is normalized.
type addedToken struct {
	ID         int32
	Content    string
	Normalized bool
}

// Parse reads a tokenizer.json.
func Parse(data []byte) (*Tokenizer, error) {
	if !rawjson.Valid(data) {
		return nil, errors.New("it is not JSON")
	}
	// The vocabulary is megabytes long, and rawjson reads it far quicker than encoding/json.
	file := members(data)
	settings := members(file["model"])
	t := &Tokenizer{}
	var err error
	switch kind := rawjson.GetString(file["normalizer"], "type"); kind {
	case "BertNormalizer":
		t.model, t.size, err = parseWordPiece(file, settings)
	case "Precompiled":
		t.model, t.size, err = parseUnigram(file, settings)
	default:
		err = fmt.Errorf("its normalizer is %q: %w", kind, errUnsupported)
	}
	if err != nil {
		return nil, err
	}
	if err := t.parseSpecialTokens(file); err != nil {
		return nil, err
	}
	return t, nil
}

func members(object []byte) map[string][]byte {
	found := map[string][]byte{}
	for key, value := range rawjson.Members(object) {
		found[string(key)] = value
	}
	return found
}

func (t *Tokenizer) parseSpecialTokens(file map[string][]byte) error {
	if err := json.Unmarshal(file["added_tokens"], &t.added); err != nil {
		return fmt.Errorf("added_tokens: %w", err)
	}
	ids := map[string]int32{}
	for _, token := range t.added {
		if token.ID < 0 || token.Content == "" {
			return errors.New("an added token is empty or has a negative id")
		}
		if token.Normalized {
			return fmt.Errorf("it adds the word %q: %w", token.Content, errUnsupported)
		}
		ids[token.Content] = token.ID
		t.size = max(t.size, int(token.ID)+1)
	}
	slices.SortStableFunc(t.added, func(a, b addedToken) int { return len(b.Content) - len(a.Content) })

	var around []int32
	template := slices.Collect(rawjson.Elements(rawjson.Get(file["post_processor"], "single")))
	for _, part := range template {
		if id, known := ids[rawjson.GetString(part, "SpecialToken", "id")]; known {
			around = append(around, id)
		}
	}
	if len(template) != 3 || len(around) != 2 {
		return fmt.Errorf("it does not put a text between two special tokens: %w", errUnsupported)
	}
	t.first, t.last = around[0], around[1]
	return nil
}

// Size returns a number that every token is below.
func (t *Tokenizer) Size() int { return t.size }

// Tokens returns the tokens of a text, with no special ones around them.
func (t *Tokenizer) Tokens(text string) []int32 {
	return t.appendTokens(nil, text, MaxTextBytes)
}

// Encode returns what a model reads: the tokens of a text between two special
// ones, and no more than limit in all, which must be at least 2.
func (t *Tokenizer) Encode(text string, limit int) []int32 {
	return append(t.appendTokens([]int32{t.first}, text, limit-1), t.last)
}

func (t *Tokenizer) appendTokens(ids []int32, text string, limit int) []int32 {
	text = strings.ToValidUTF8(text[:min(len(text), MaxTextBytes)], "\uFFFD")
	start := 0
	for at := 0; at < len(text) && len(ids) < limit; at++ {
		for _, token := range t.added {
			if text[at] == token.Content[0] && strings.HasPrefix(text[at:], token.Content) {
				ids = append(t.model.appendTokens(ids, text[start:at], limit), token.ID)
				start = at + len(token.Content)
				at = start - 1
				break
			}
		}
	}
	ids = t.model.appendTokens(ids, text[start:], limit)
	return ids[:min(len(ids), limit)]
}
