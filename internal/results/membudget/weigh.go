package membudget

import "bytes"

// HeadBytes is how much of a payload [Weigh] looks at.
const HeadBytes = 16 << 10

// Most formats are read a record at a time. YAML and XML are parsed into a tree,
// up to a size that package records sets.
const (
	textFactor = 2 // the text, and what is kept of its records

	yamlFactor   = 50
	maxYAMLBytes = 2 << 20

	xmlFactor   = 10
	maxXMLBytes = 16 << 20
)

// Weigh estimates the memory that it takes to split a payload of this size into
// records and read them. head is the payload, or its first [HeadBytes].
//
// The format is only guessed, since to know it is to parse it. A wrong guess
// costs some waiting or some memory, and never changes an answer.
func Weigh(size int64, head []byte) int64 {
	head = head[:min(len(head), HeadBytes)]
	weight := textFactor * size
	switch {
	case mayBeYAML(head):
		weight += yamlFactor * min(size, maxYAMLBytes)
	case mayBeXML(head):
		weight += xmlFactor * min(size, maxXMLBytes)
	}
	return weight
}

// WeighSandboxed estimates the memory of a job of package sandbox: its input here
// and in the child process, and what the child makes of it.
//
// Reserve it before the job runs, not as it loads. A job that held a place to run
// while it waited would keep small jobs behind large work.
func WeighSandboxed(size int64) int64 { return 4 * size }

// mayBeYAML reports whether a quarter of the lines are keys or items. Escaped
// line ends count too, since a document within a JSON string is also parsed.
func mayBeYAML(head []byte) bool {
	lines, nodes := 0, 0
	for line := range bytes.Lines(bytes.ReplaceAll(head, []byte(`\n`), []byte("\n"))) {
		word, _, _ := bytes.Cut(bytes.TrimSpace(line), []byte(" "))
		if len(word) == 0 || word[0] == '#' {
			continue
		}
		lines++
		isKey := bytes.HasSuffix(word, []byte(":")) && !bytes.HasSuffix(word, []byte(`":`)) // as JSON's are
		isItem := string(word) == "-"
		if isKey || isItem {
			nodes++
		}
	}
	return nodes > 0 && 4*nodes >= lines
}

// mayBeXML reports whether elements are dense enough for their tree to matter.
func mayBeXML(head []byte) bool {
	const maxElementBytes = 500
	elements := bytes.Count(head, []byte("</")) + bytes.Count(head, []byte("/>"))
	return elements*maxElementBytes > len(head)
}
