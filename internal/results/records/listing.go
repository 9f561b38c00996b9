package records

import (
	"bytes"
	"regexp"
	"unicode/utf8"
)

// longListing matches a line of ls -l, whose time is in words or in ISO form.
var longListing = regexp.MustCompile(`^(\S+) +\d+ +(\S+) +(\S+) +(\d\S*) +(\d{4}-\S+ \S+(?: [-+]\d{4})?|\S+ +\S+ +[\d:]+) (.+)$`)

// splitListing claims the output of ls, find and tree, and trees of dependencies.
func splitListing(src source) (Document, bool) {
	var lines, drawn, long, paths, dirs, names, gaps int
	var root []byte // that all paths share
	format := "directory tree"
	for _, line := range textLines(src.ends(), 0) {
		switch _, branch := cutBranch(line); {
		case len(line) == 0:
			gaps++
			continue
		case startsAny(line, "total "), endsAny(line, "dependencies]"), isComplaint(line):
			continue
		case branch != nil:
			drawn++
			if drawn == 1 && isPackage(branch) {
				format = "dependency tree"
			}
		case hasFileMode(line):
			long++
		case endsAny(line, ":") && holdsAny(line, "/") && !holdsAny(line, ": "):
			dirs++
		case isListedPath(line):
			if paths == 0 {
				root = line
			}
			root = sharedDir(root, line)
			paths++
		case isName(line):
			names++
		}
		lines++
	}
	mostly := func(n int) bool { return n > 3 && (n+2)*10 >= lines*9 }
	isRecursive := dirs > 0 && gaps >= dirs-1 && gaps <= dirs+2 // A blank line stands above each directory.
	switch {
	case mostly(drawn):
		return walkedText(src, format, "entries", walkTree), true
	case long > 0 && mostly(long+dirs), isRecursive && mostly(dirs+names):
		return walkedText(src, "directory listing", "entries", walkDirectories), true
	}
	walk := func(w *textWalker) { walkPaths(w, root) }
	return walkedText(src, "list of paths", "entries", walk), paths > names && mostly(paths+names)
}

func isName(line []byte) bool {
	return line[0] > ' ' && !bytes.ContainsAny(line, ":;/") && !isSentence(line)
}

// isListedPath tells a path from a command, and by its width from a line of base64.
func isListedPath(line []byte) bool {
	isBase64 := (len(line) == 64 || len(line) == 70 || len(line) == 76) && !bytes.ContainsAny(line, `.-_\ `)
	first, _, _ := bytes.Cut(line, []byte(" "))
	return bytes.ContainsAny(first, `/\`) && isFilePath(first) && !isBase64 &&
		!bytes.ContainsAny(line[min(len("C:"), len(line)):], ":,\t") && !holdsAny(line, "  ", " -", " /", " ..")
}

func hasFileMode(line []byte) bool {
	return len(line) > 30 && oneOf(line[0], "-dlcbps") && line[1] != '-' && len(bytes.Trim(line[1:10], "rwxsStT-")) == 0
}

// sharedDir returns the directories that two paths start with, and the slash after them.
func sharedDir(a, b []byte) []byte {
	n := 0
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return a[:bytes.LastIndexAny(a[:n], `/\`)+1]
}

// tallyTop counts an entry for the directory just below root that its path leads through.
func (w *textWalker) tallyTop(root, path []byte, start, end int) {
	below, found := bytes.CutPrefix(path, root)
	if i := bytes.IndexAny(below, `/\`); i > 0 && found {
		w.tally(below[:i], 1, start, end)
	}
}

func walkPaths(w *textWalker, root []byte) {
	for at, line := range w.lines {
		isBelowRoot := len(root) > 0 && bytes.HasPrefix(line, root)
		if !isListedPath(line) && !isName(line) && !isBelowRoot {
			w.stray(at, line)
			continue
		}
		w.emit(Record{Role: Passage, Start: at, End: at + len(line), Text: line})
		w.tallyTop(root, line, at, at+len(line))
	}
}

// walkDirectories reads ls, in which "path:" at the top or below a blank line opens a scope.
func walkDirectories(w *textWalker) {
	var root, dir, context []byte
	var fields []Field
	for at, line := range w.lines {
		r := Record{Role: Passage, Context: context, Start: at, End: at + len(line), Text: line}
		isAfterGap := at == w.start || endsAny(w.data[:at], "\n\n", "\n\r\n")
		switch {
		case isAfterGap && endsAny(line, ":"):
			path := bytes.TrimSuffix(line[:len(line)-1], []byte("/"))
			dir, context = w.join(path, []byte("/")), w.shortPath(bytes.TrimPrefix(path, []byte("./")))
			if root == nil {
				root = dir
			}
			root = sharedDir(root, dir)
			continue
		case startsAny(line, "total "):
			continue
		case hasFileMode(line):
			if m := longListing.FindSubmatch(line); m != nil {
				fields = append(fields[:0], Field{Name: "name", Value: m[6]}, Field{Name: "size", Value: m[4]}, Field{Name: "modified", Value: m[5]},
					Field{Name: "mode", Value: m[1]}, Field{Name: "owner", Value: m[2]}, Field{Name: "group", Value: m[3]})
				r.Text, r.Fields = nil, fields
			}
		case holdsAny(line, ": ") || (isAfterGap && at > w.start):
			if isAfterGap {
				dir, context = nil, nil
			}
			w.stray(at, line)
			continue
		}
		w.emit(r)
		w.tallyTop(root, dir, r.Start, r.End)
	}
}

// cutBranch returns the name in a line such as "│   ├── name" and the column of
// its fork, or nil if the line is no branch.
func cutBranch(line []byte) (column int, name []byte) {
	fork := bytes.TrimLeft(line, "│| \u00a0")
	if endsAny(line[:len(line)-len(fork)], "|") {
		fork = line[len(line)-len(fork)-1:]
	}
	if !startsAny(fork, "├─", "└─", "|-- ", "`-- ", "+-- ", "+---", `\---`) {
		return 0, nil
	}
	name = bytes.TrimLeft(bytes.TrimLeft(fork, "├└─┬|`+\\-"), " ")
	if len(name) == 0 || endsAny(name, "┤", "┘") { // a table's rule
		return 0, nil
	}
	return utf8.RuneCount(line[:len(line)-len(fork)]), name
}

// walkTree reads a drawn tree, in which each branch opens a scope. So does a
// further root, such as cargo's "[dev-dependencies]".
func walkTree(w *textWalker) {
	var top []byte
	for at, line := range w.lines {
		column, name := cutBranch(line)
		if name == nil {
			_, next := lineAt(w.data, at)
			below, _ := lineAt(w.data, next)
			if startsAny(below, "├─", "└─", "|-- ", "`-- ", "+--", `\--`) && at > w.start && !isComplaint(line) {
				column, name = -1, line
			} else {
				w.stray(at, line)
				continue
			}
		}
		parent := w.leave(column)
		w.emit(Record{Role: Passage, Context: parent.context, Start: at, End: at + len(line), Text: name})
		if _, after, found := bytes.Cut(name, []byte("]  ")); found { // tree -s prints "[4096]  name".
			name = after
		}
		name = asContext(bytes.TrimSuffix(name, []byte("/")))
		path, separator := name, []byte("/")
		if isPackage(name) {
			separator = []byte(" > ")
		}
		if parent.context == nil {
			top = name
		} else {
			path = w.shortPath(w.join(parent.context, separator, name))
		}
		w.tally(top, min(len(w.scopes), 1), at, at+len(line))
		w.scopes = append(w.scopes, scope{depth: column, context: path})
	}
}

// isPackage recognises a name with a version, as in "ms@2.1.3" and "libc v0.2.1".
func isPackage(name []byte) bool {
	_, version, found := bytes.Cut(name, []byte(" v"))
	if !found {
		version = name[bytes.LastIndexAny(name, "@:")+1:]
	}
	major, rest := cutWhile(bytes.TrimLeft(version, "^~"), isDigit)
	return len(version) < len(name) && len(major) > 0 && startsAny(rest, ".")
}
