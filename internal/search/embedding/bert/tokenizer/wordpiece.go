package tokenizer

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"contextweaver/internal/base/rawjson"
)

// maxWordLength is BERT's limit, in characters. A longer word is unknown.
const maxWordLength = 100

// A wordPiece splits each word into the longest pieces that it knows, from the left.
type wordPiece struct {
	starts, continuations map[string]int32
	unknown               int32

	lowercase, stripAccents, splitIdeographs bool
}

func parseWordPiece(file, settings map[string][]byte) (_ model, size int, _ error) {
	normalizer := members(file["normalizer"])
	isBERT := rawjson.GetString(file["pre_tokenizer"], "type") == "BertPreTokenizer" &&
		string(normalizer["clean_text"]) == "true" &&
		string(settings["continuing_subword_prefix"]) == `"##"` &&
		string(settings["max_input_chars_per_word"]) == strconv.Itoa(maxWordLength)
	if !isBERT {
		return nil, 0, fmt.Errorf("it splits words in its own way: %w", errUnsupported)
	}
	w := &wordPiece{
		starts:          map[string]int32{},
		continuations:   map[string]int32{},
		lowercase:       string(normalizer["lowercase"]) == "true",
		splitIdeographs: string(normalizer["handle_chinese_chars"]) == "true",
	}
	stripAccents := string(normalizer["strip_accents"])
	w.stripAccents = stripAccents == "true" || (stripAccents != "false" && w.lowercase)

	for piece, number := range rawjson.Members(settings["vocab"]) {
		id, err := strconv.ParseUint(string(number), 10, 30)
		if err != nil {
			return nil, 0, fmt.Errorf("the id of %q: %w", piece, err)
		}
		size = max(size, int(id)+1)
		if rest, continues := strings.CutPrefix(string(piece), "##"); continues {
			w.continuations[rest] = int32(id)
		} else {
			w.starts[rest] = int32(id)
		}
	}
	unknown, found := w.starts[rawjson.GetString(settings["unk_token"])]
	if !found {
		return nil, 0, errors.New("its vocabulary lacks the unknown token")
	}
	w.unknown = unknown
	return w, size, nil
}

func (w *wordPiece) appendTokens(ids []int32, text string, limit int) []int32 {
	text = w.normalize(text)
	start := 0
	for at, r := range text {
		if len(ids) >= limit {
			return ids
		}
		standsAlone := isPunctuation(r) || (w.splitIdeographs && unicode.Is(ideographs, r))
		if standsAlone || unicode.IsSpace(r) {
			ids = w.appendWord(ids, text[start:at])
			start = at + utf8.RuneLen(r)
		}
		if standsAlone {
			ids = w.appendWord(ids, text[at:start])
		}
	}
	return w.appendWord(ids, text[start:])
}

func (w *wordPiece) normalize(text string) string {
	if w.stripAccents {
		text = norm.NFD.String(text)
	}
	if w.lowercase {
		// The one letter whose lower case is two characters.
		text = strings.ReplaceAll(text, "İ", "i\u0307")
	}
	return strings.Map(func(r rune) rune {
		isAccent := r >= utf8.RuneSelf && unicode.Is(unicode.Mn, r)
		switch {
		case isInvisible(r), isAccent && w.stripAccents:
			return -1
		case w.lowercase:
			return unicode.ToLower(r)
		}
		return r
	}, text)
}

func (w *wordPiece) appendWord(ids []int32, word string) []int32 {
	if utf8.RuneCountInString(word) > maxWordLength {
		return append(ids, w.unknown)
	}
	before := len(ids)
	for pieces := w.starts; word != ""; pieces = w.continuations {
		id, length := longestPrefix(pieces, word)
		if length == 0 {
			return append(ids[:before], w.unknown)
		}
		ids = append(ids, id)
		word = word[length:]
	}
	return ids
}

func longestPrefix(pieces map[string]int32, word string) (id int32, length int) {
	for length := len(word); length > 0; length-- {
		if id, found := pieces[word[:length]]; found {
			return id, length
		}
	}
	return 0, 0
}

func isInvisible(r rune) bool {
	if r < utf8.RuneSelf {
		return unicode.IsControl(r) && r != '\t' && r != '\n' && r != '\r'
	}
	return r == utf8.RuneError || unicode.In(r, unicode.Cc, unicode.Cf, unicode.Co)
}

func isPunctuation(r rune) bool {
	return unicode.IsPunct(r) || (r < utf8.RuneSelf && unicode.IsSymbol(r))
}

// ideographs are the CJK blocks, as the reference tokenizer has them.
var ideographs = &unicode.RangeTable{
	R16: []unicode.Range16{
		{Lo: 0x3400, Hi: 0x4DBF, Stride: 1},
		{Lo: 0x4E00, Hi: 0x9FFF, Stride: 1},
		{Lo: 0xF900, Hi: 0xFAFF, Stride: 1},
	},
	R32: []unicode.Range32{
		{Lo: 0x20000, Hi: 0x2A6DF, Stride: 1},
		{Lo: 0x2A700, Hi: 0x2B81F, Stride: 1},
		{Lo: 0x2B920, Hi: 0x2CEAF, Stride: 1},
		{Lo: 0x2F800, Hi: 0x2FA1F, Stride: 1},
	},
}
