package records

import "bytes"

const shortHash = 7

// commitHeaders names the fields that a commit's headers become.
var commitHeaders = map[string]string{"Author": "author", "Date": "date", "AuthorDate": "date", "Commit": "committer", "Merge": "merge"}

// splitGitLog makes a row of each commit, followed by the parts of its patch.
func splitGitLog(src source) (Document, bool) {
	first, next := lineAt(src.head(), 0)
	switch {
	case isCommitLine(first) && startsAny(src.head()[next:], "Author", "Merge:"):
		return walkedText(src, "git log", "commits", walkCommits), true
	case isOnelineLog(src.head()):
		return walkedText(src, "git log", "commits", walkOnelineLog), true
	}
	return Document{}, false
}

func cutHash(text []byte) (hash, rest []byte) {
	hash, rest = cutWhile(text, func(c byte) bool { return isDigit(c) || ('a' <= c && c <= 'f') })
	if len(hash) < shortHash || (len(rest) > 0 && rest[0] != ' ') {
		return nil, text
	}
	return hash, rest
}

func isCommitLine(line []byte) bool {
	rest, found := bytes.CutPrefix(line, []byte("commit "))
	hash, _ := cutHash(rest)
	return found && hash != nil
}

func walkCommits(w *textWalker) {
	at := w.start
	patch := patchWalker{textWalker: w, set: "patches"}
	var fields []Field
	for row := 1; at < len(w.data) && !w.stopped; row++ {
		end := len(w.data)
		for i, line := range textLines(w.data, at) {
			if i > at && isCommitLine(line) {
				end = i
				break
			}
		}
		body := end
		if i := bytes.Index(w.data[at:end], []byte("\ndiff --")); i >= 0 {
			body = at + i + 1
		}
		text := bytes.TrimRight(w.data[at:body], "\r\n")
		fields = commitFields(fields[:0], text)
		w.unit = "commits"
		w.emit(Record{Start: at, End: at + len(text), Row: row, Fields: fields})
		if body < end {
			w.unit, patch.commit = "parts", w.join(fields[0].Value[:shortHash], []byte{' '})
			patch.outlines = row == 1 && end == len(w.data)
			patch.walk(body, end)
		}
		at = end
	}
}

// commitFields reads a commit's headers, message and list of files.
func commitFields(fields []Field, text []byte) []Field {
	first, next := lineAt(text, 0)
	hash, refs := cutHash(first[len("commit "):])
	fields = append(fields, Field{Name: "commit", Value: hash})
	refs = bytes.Trim(refs, " ()")
	if len(refs) > 0 {
		fields = append(fields, Field{Name: "refs", Value: refs})
	}
	start, hasSubject := 0, false
	for at, line := range textLines(text, next) {
		name, value := "files", bytes.TrimSpace(line)
		switch {
		case len(value) == 0:
			continue
		case startsAny(line, "    ") && hasSubject:
			name = "body"
		case startsAny(line, "    "):
			name, hasSubject = "subject", true
		case !hasSubject:
			key, rest, _ := bytes.Cut(line, []byte(":"))
			name, value = commitHeaders[string(key)], bytes.TrimSpace(rest)
			if name == "" {
				continue
			}
		case isDigit(value[0]) && holdsAny(value, " changed"):
			name = "stat"
		}
		if last := &fields[len(fields)-1]; last.Name == name {
			last.Value = bytes.TrimSpace(text[start : at+len(line)])
		} else {
			fields, start = append(fields, Field{Name: name, Value: value}), at
		}
	}
	return fields
}

// cutOneline reads a line of git log --oneline, perhaps with its graph.
func cutOneline(line []byte) (hash, subject []byte) {
	hash, rest := cutHash(bytes.TrimLeft(line, `*|\/_ `))
	isChecksum, isBlame := startsAny(rest, "  "), startsAny(rest, " (") && hasTime(rest)
	if len(rest) < 2 || isChecksum || isBlame {
		return nil, nil
	}
	return hash, rest[1:]
}

func isOnelineLog(head []byte) bool {
	commits, lettered, others := 0, 0, 0
	var last []byte
	for _, line := range textLines(head, 0) {
		hash, subject := cutOneline(line)
		switch {
		case hash != nil && !hasTime(subject) && !bytes.Equal(hash[:shortHash/2], last): // Addresses start alike.
			commits, last = commits+1, hash[:shortHash/2]
			if bytes.ContainsAny(hash, "abcdef") && holdsAny(subject, " ") {
				lettered++
			}
		case len(bytes.Trim(line, `*|\/_ `)) > 0:
			others++
			if others > 2+commits/10 {
				return false
			}
		}
	}
	return commits > 2 && lettered*2 > commits
}

func walkOnelineLog(w *textWalker) {
	fields, row := []Field{{Name: "commit"}, {Name: "subject"}}, 0
	for at, line := range w.lines {
		fields[0].Value, fields[1].Value = cutOneline(line)
		if fields[0].Value != nil {
			row++
			w.emit(Record{Start: at, End: at + len(line), Row: row, Fields: fields})
		} else if len(bytes.Trim(line, `*|\/_ `)) > 0 {
			w.stray(at, line)
		}
	}
}
