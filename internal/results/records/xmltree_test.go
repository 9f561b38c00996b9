package records

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
)

// randomXML returns a well-formed document.
func randomXML(random *rand.Rand) string {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	text := func() (all string) {
		for range random.IntN(4) {
			all += pick("a", "007", "1.50", " ", "\n", "\r\n", "\r", "\t", "表", "/>", "?>", "]", ";", "#",
				"&amp;", "&amp;lt;", "&lt;", "&gt;", "&apos;", "&quot;", "&#9;", "&#13;", "&#133;", "&#x96;", "&#x1F600;")
		}
		return strings.ReplaceAll(all, "]]", "]")
	}
	aside := func() string {
		return pick("", "\n", "<!-- <a> & b -->", "<!---->", `<?php echo "a>b" ?>`, `<?p a="?>`, "<?p?>")
	}
	var element func(depth int) string
	element = func(depth int) string {
		name := pick("a", "b", "n:a", "c-1.d", "名", "l·l", "〇")
		tag := "<" + name
		for _, attribute := range []string{"a", "n:id", "xmlns", "xmlns:n", "xmlnsLike"} {
			if random.IntN(4) == 0 {
				quote := pick(`"`, "'")
				tag += pick(" ", "\n") + attribute + pick("=", " = ") + quote + text() + quote
			}
		}
		if depth == 0 || random.IntN(5) == 0 {
			return tag + pick("/>", " />")
		}
		tag += ">"
		for range random.IntN(5) {
			tag += pick(text(), aside(), "<![CDATA[<&"+text()+"]]>", element(depth-1))
		}
		return tag + "</" + name + pick(">", " >")
	}
	doctype := pick("", `<!DOCTYPE r SYSTEM 'a>"b'>`, `<!DOCTYPE r [<!ENTITY e ']>'><!-- it's 5" ] > -->]>`)
	return pick("", `<?xml version="1.0"?>`) + aside() + doctype + "<r>" + element(3) + element(3) + "</r>"
}

// standardJSON translates text as splitXML does, but from the tokens of encoding/xml.
func standardJSON(t *testing.T, text string) []byte {
	tree := xmlTree{open: []*xmlElement{{kind: &xmlKind{}}}}
	for decoder := xml.NewDecoder(strings.NewReader(text)); ; {
		token, err := decoder.RawToken()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			t.Fatalf("%q: %v", text, err)
		}
		parent := tree.open[len(tree.open)-1]
		switch token := token.(type) {
		case xml.StartElement:
			e := tree.add(parent, []byte(token.Name.Local), 0, false)
			for _, a := range token.Attr {
				if a.Name.Space != "xmlns" && a.Name.Local != "xmlns" {
					tree.add(e, []byte(a.Name.Local), 0, true).text = []byte(a.Value)
				}
			}
			tree.open = append(tree.open, e)
		case xml.EndElement:
			tree.close(0)
		case xml.CharData:
			parent.addText(token.Copy())
		case xml.Comment:
			if len(tree.open) > 1 {
				tree.add(parent, []byte(commentName), 0, true).text = token.Copy()
			}
		}
	}
	var out translation
	out.writeXML(tree.open[0])
	return out.json
}

// xmlJSON returns the JSON form of text, or nil if it has none.
func xmlJSON(text string) []byte {
	doc, ok := splitXML(source{data: []byte(text)})
	if !ok || doc.JSON == nil {
		return nil
	}
	return doc.JSON()
}

func TestXMLIsReadAsEncodingXMLReadsIt(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		text := randomXML(random)
		if got, want := xmlJSON(text), standardJSON(t, text); !bytes.Equal(got, want) {
			t.Fatalf("%q\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestXMLThatIsCutHasNoJSON(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 30 {
		text := randomXML(random)
		for end := range len(text) {
			if got := xmlJSON(text[:end]); got != nil {
				t.Fatalf("%q passes for %s", text[:end], got)
			}
		}
	}
	for _, rest := range []string{"<?p a", "<!-->", "<![CDATA[", "<!DOCTYPE r ["} {
		if got := xmlJSON("<r>the first of two</r>" + rest); got != nil {
			t.Errorf("with %q it passes for %s", rest, got)
		}
	}
}

func TestOnlyWholeEntitiesAreReplaced(t *testing.T) {
	const unknown = "&notes; &copyright; ?a&copy=1 &#; &#x; &#12a; &#xD800; &#99999999999; &"
	got := xmlJSON("<r>&eacute;&semi;&&lt; " + unknown + "</r>")
	if want := fmt.Sprintf(`{"r":"é;&< %s"}`, unknown); string(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func FuzzXML(f *testing.F) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 8 {
		f.Add(randomXML(random))
	}
	f.Fuzz(func(t *testing.T, text string) {
		checkStructure(t, text)
		checkStructure(t, "<r>"+text+"</r>")
	})
}
