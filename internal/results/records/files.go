package records

import (
	"bytes"
	"slices"
	"strconv"

	"contextweaver/internal/base/rawjson"
)

// maxSniffedFiles bounds the work on many tiny files. Further ones are split into lines.
const maxSniffedFiles = 1000

// A filePart is one of several files in a payload.
type filePart struct {
	name             []byte // nil for what stands above the first file
	start, body, end int
	isUnread         bool // its first line says why
}

// splitFiles claims several files in one read, and splits each by its own format.
func splitFiles(src source) (Document, bool) {
	parts := filesIn(src)
	if parts == nil {
		return Document{}, false
	}
	docs := make([]Document, min(len(parts), maxSniffedFiles))
	for i := range docs {
		docs[i] = split(source{data: src.data[parts[i].body:parts[i].end], depth: src.depth})
	}
	doc := walkedText(src, "several files", "parts", func(text *textWalker) {
		w := outliner{textWalker: text}
		for i, part := range parts {
			if i < len(docs) {
				w.file(part, docs[i])
			} else {
				w.file(part, splitOutput(source{data: src.data[part.body:part.end]}))
			}
		}
	})
	if len(parts) == 1 {
		doc.Format, doc.JSON = docs[0].Format, docs[0].JSON
	} else if len(docs) == len(parts) {
		doc.JSON = arrayOf(docs, parts)
	}
	return doc, true
}

// arrayOf returns the JSON of several files that are all JSON, as if they stood
// there without their names, or nil. Text above the first name is left out.
func arrayOf(docs []Document, parts []filePart) func() []byte {
	if parts[0].name == nil && docs[0].JSON == nil {
		docs = docs[1:]
	}
	if slices.ContainsFunc(docs, func(doc Document) bool { return doc.Format != "JSON" }) {
		return nil
	}
	return func() []byte {
		values := make([][]byte, len(docs))
		for i, doc := range docs {
			values[i] = doc.JSON()
		}
		if len(values) == 1 {
			return values[0]
		}
		return rawjson.Array(values...)
	}
}

// A File is the name and the byte range of one file's content in a read of several.
type File struct {
	Name       string
	Start, End int
}

// Files returns the files that could be read, or nil if data is no read of several files.
func Files(data []byte) (files []File) {
	for _, part := range filesIn(source{data: data}) {
		if part.name != nil && !part.isUnread {
			files = append(files, File{Name: string(part.name), Start: part.body, End: part.end})
		}
	}
	return files
}

func filesIn(src source) []filePart {
	parts := fileParts(src, "\n==> ", len("\n"), bannerName)
	if parts[len(parts)-1].name != nil {
		return parts
	}
	first, _ := lineAt(src.head(), 0)
	if name, _ := labelName(first); name == nil {
		return nil
	}
	parts = fileParts(src, "\n---\n", len("\n---\n"), labelName)
	if len(parts) < 2 {
		return nil
	}
	for i, part := range parts { // The server adds a line break to each.
		parts[i].end = part.body + len(bytes.TrimSuffix(src.data[part.body:part.end], []byte("\n")))
	}
	return parts
}

// bannerName reads "==> name <==", as head and tail print it.
func bannerName(line []byte) (name []byte, isUnread bool) {
	name, opens := bytes.CutPrefix(line, []byte("==> "))
	name, closes := bytes.CutSuffix(name, []byte(" <=="))
	if !opens || !closes {
		return nil, false
	}
	return name, false
}

// labelName reads "path:" or "path: Error - why", as the filesystem server prints them.
func labelName(line []byte) (name []byte, isUnread bool) {
	name, _, isUnread = bytes.Cut(line, []byte(": Error - "))
	name, isLabel := bytes.CutSuffix(name, []byte(":"))
	if isUnread || (isLabel && isFilePath(name)) {
		return name, isUnread
	}
	return nil, false
}

// fileParts cuts the content at each mark that, skip bytes on, has a line that names a file.
func fileParts(src source, mark string, skip int, nameOf func([]byte) ([]byte, bool)) []filePart {
	parts := []filePart{{start: src.start, body: src.start}}
	for end, at := src.start, src.start; ; {
		line, body := lineAt(src.data, at)
		if name, isUnread := nameOf(line); len(name) > 0 {
			parts[len(parts)-1].end = max(end, parts[len(parts)-1].body)
			parts = append(parts, filePart{name: name, start: at, body: body, isUnread: isUnread})
		}
		i := bytes.Index(src.data[at:], []byte(mark))
		if i < 0 {
			break
		}
		end, at = at+i, at+i+skip
	}
	parts[len(parts)-1].end = len(src.data)
	if len(parts) > 1 && parts[0].end == src.start {
		return parts[1:]
	}
	return parts
}

// file emits a file's name and then its records, moved to their place in the payload.
func (w *outliner) file(part filePart, doc Document) {
	label, _ := lineAt(w.data, part.start)
	name := w.shortPath(part.name)
	heading := Record{Role: Heading, Start: part.start, End: part.start + len(label), Text: name}
	if part.body < part.end { // Its lines are those of the content.
		heading.Start, heading.End, heading.LastLine = part.body, part.body+1, w.lastLine(part.end)
	}
	w.emit(heading)
	linesAbove := w.emitter.lines.at(part.body) - 1
	if part.isUnread {
		w.emit(Record{Role: Alert, Start: part.start, End: part.start + len(label), Text: label})
	}
	sets := map[string]string{}
	for inner := range doc.Records {
		if w.stopped {
			return
		}
		r := *inner
		if len(r.Fields) > 0 && sets[r.Set] == "" {
			w.tables++
			sets[r.Set] = "table " + strconv.Itoa(w.tables)
		}
		// Rows are compared only within their own table, and texts across all files.
		r.Set, r.Path, r.Level = sets[r.Set], "", r.Level+1
		if r.Set == "" {
			r.Unit = "parts"
		}
		r.Start, r.End = r.Start+part.body, r.End+part.body
		if r.LastLine > 0 {
			r.LastLine += linesAbove
		}
		switch {
		case startsAny(r.Text, "head: ", "tail: ") && isComplaint(r.Text): // It is about another file.
			r.Role, r.Context = Alert, nil
		case len(r.Context) == 0:
			r.Context = name
		case name != nil:
			r.Context = w.join(name, []byte(", "), r.Context)
		}
		w.emit(r)
	}
}
