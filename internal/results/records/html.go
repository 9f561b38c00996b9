package records

import (
	"bytes"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

const leastShownBytes = 100

// splitHTML splits a page into the blocks of text that a browser would show.
func splitHTML(src source) (Document, bool) {
	// A program may hold a page in a string, and a component starts with its template.
	isPage := hasHTMLRoot(src.head()) || isHTMLFragment(src.head())
	if !isPage || isSource(src.head()) {
		return Document{}, false
	}
	return walkedText(src, "HTML", "passages", func(text *textWalker) {
		w := htmlWalker{outliner: outliner{textWalker: text}, at: src.start}
		w.walk(html.NewTokenizer(bytes.NewReader(w.data[src.start:])))
		w.endSections(0, len(w.data))
		// A page that scripts fill in has nothing to read but its source.
		if w.shown < leastShownBytes && len(w.data) > passageBytes {
			w.span(Passage, nil, src.start, len(w.data))
		}
	}), true
}

// hasHTMLRoot reports whether a page starts here, perhaps below HTTP headers.
func hasHTMLRoot(head []byte) bool {
	head = bytes.ToLower(head[:min(len(head), 2<<10)])
	before, _, _ := bytes.Cut(head, []byte{'<'})
	startsLine := isBlank(before) || endsAny(before, "\n")
	if !startsLine || holdsAny(before, "```") {
		return false
	}
	root := head[len(before):]
	return startsAny(root, "<!doctype html", "<html") || (startsAny(root, "<?xml", "<!--") && holdsAny(root, "<html"))
}

// isHTMLFragment reports whether text starts with a tag, and its tags are HTML's.
func isHTMLFragment(head []byte) bool {
	head = bytes.TrimSpace(head)
	if !startsAny(head, "<") || startsAny(head, "<?") {
		return false
	}
	tags, known, telling := 0, 0, 0
	for part := range bytes.SplitSeq(head, []byte{'<'}) {
		name, _ := cutWhile(part, inIdentifier)
		if len(name) == 0 {
			continue
		}
		tags++
		switch atom.Lookup(name) {
		case 0:
			continue
		case atom.P, atom.Div, atom.Li, atom.Td, atom.H1, atom.H2, atom.H3, atom.Span, atom.A, atom.Br:
			telling++
		}
		known++
	}
	return known*10 >= tags*8 && telling*5 > tags
}

type htmlWalker struct {
	outliner
	at, after int // where the current token starts and ends

	text         []byte // of the block being gathered
	start, end   int
	shown        int       // bytes of text so far
	level        int       // of the heading being gathered
	headingStart int       // where its tag starts
	hidden       atom.Atom // the element whose content is being skipped
	inPre        bool
	inMenu       bool // its many links are one block

	cells            [][]byte
	rowStart         int
	inCell, isHeader bool
}

func (w *htmlWalker) walk(z *html.Tokenizer) {
	for ; !w.stopped; w.at = w.after {
		kind := z.Next()
		w.after = w.at + len(z.Raw())
		switch kind {
		case html.ErrorToken:
			w.endRow()
			return
		case html.TextToken:
			if w.hidden == 0 {
				w.write(z.Text())
			}
		case html.CommentToken:
			// Site generators keep a page's front matter in a comment at its top.
			if w.at == w.textWalker.start && holdsAny(z.Raw(), "Title", "title") {
				w.section(1, w.join(z.Text()), w.at, w.after)
			}
		case html.StartTagToken, html.EndTagToken, html.SelfClosingTagToken:
			name, _ := z.TagName()
			w.tag(atom.Lookup(name), kind == html.StartTagToken)
		}
	}
}

func (w *htmlWalker) tag(tag atom.Atom, opens bool) {
	if w.hidden != 0 {
		if tag == w.hidden && !opens {
			w.hidden = 0
		}
		return
	}
	switch tag {
	case atom.Script, atom.Style, atom.Svg, atom.Noscript, atom.Iframe:
		if opens {
			w.hidden = tag
		}
	case atom.Title, atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		w.inCell = false // A cell with a heading is layout, and no value.
		w.endRow()
		if opens {
			w.headingStart = w.at
			w.level = max(strings.IndexByte("0123456", tag.String()[1]), 1)
		}
	case atom.Main, atom.Article: // They end a menu that was left open.
		w.inMenu = false
		w.breakBlock()
	case atom.Table:
		w.inCell = w.inCell && !opens // The last cell need not be closed.
		w.endRow()
		w.table = ""
	case atom.Tr:
		w.endRow()
		w.rowStart, w.isHeader = w.at, true
	case atom.Td, atom.Th:
		w.flush()
		w.inCell, w.isHeader = opens, w.isHeader && tag == atom.Th
	case atom.Nav, atom.Select:
		w.breakBlock()
		w.inMenu = opens
	case atom.Pre:
		w.breakBlock()
		w.inPre = opens
	case atom.Dt:
		if opens {
			w.breakBlock()
		}
	case atom.Br, atom.Dd, atom.Option, atom.Button:
		w.write([]byte(" "))
	case atom.P, atom.Div, atom.Li, atom.Ul, atom.Ol, atom.Dl, atom.Section, atom.Header, atom.Footer,
		atom.Aside, atom.Blockquote, atom.Figcaption, atom.Caption, atom.Form, atom.Hr, atom.Summary, atom.Body:
		w.breakBlock()
	}
}

// write adds text to the block, with space collapsed as a browser would.
func (w *htmlWalker) write(text []byte) {
	if len(w.text) == 0 {
		w.start = w.at
	}
	for _, c := range text {
		if w.inPre || c > ' ' {
			w.text = append(w.text, c)
		} else if n := len(w.text); n > 0 && w.text[n-1] > ' ' {
			w.text = append(w.text, ' ')
		}
	}
	w.end = w.after
}

// breakBlock ends a block, unless it is a label or introduces what follows.
func (w *htmlWalker) breakBlock() {
	const labelBytes = 40
	isValue := w.inCell && len(w.text) < maxEntryBytes
	isTitle := w.level > 0 && len(w.text) < passageBytes
	announces := endsAny(bytes.TrimSpace(w.text), ":", "：") && len(w.text) < passageBytes
	if isValue || isTitle || announces || w.inMenu || len(w.text) < labelBytes {
		w.write([]byte(" "))
		return
	}
	w.inCell = false
	w.endRow()
}

func (w *htmlWalker) flush() {
	text := w.join(bytes.TrimSpace(w.text))
	w.text, w.shown = w.text[:0], w.shown+len(text)
	switch {
	case w.inCell && len(w.cells) < maxPageColumns:
		w.cells = append(w.cells, text)
	case w.level > 0 && len(text) > 0:
		w.section(w.level, bytes.TrimRight(text, "¶§ "), w.headingStart, w.end)
	case w.inMenu:
		w.emit(Record{Role: Passage, Start: w.start, End: w.end, Text: text})
	default:
		w.passage(text, 0, w.start, w.end)
	}
	w.level, w.inCell = 0, false
}

func (w *htmlWalker) endRow() {
	w.flush()
	switch {
	case len(w.cells) == 0:
	case w.isHeader && w.table == "":
		w.startTable(w.cells)
	case w.table == "":
		w.passage(bytes.Trim(bytes.Join(w.cells, []byte{'\t'}), "\t"), 0, w.rowStart, w.at)
	default:
		w.tableRow(w.cells, w.rowStart, w.at)
	}
	w.cells = w.cells[:0]
}
