package records

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// pageRecords lists the records of a snapshot as "role|context|text or fields".
func pageRecords(t *testing.T, page string) (got []string) {
	t.Helper()
	doc := Split([]byte(page))
	if doc.Format != "accessibility snapshot" {
		t.Fatalf("the format is %s", doc.Format)
	}
	roles := map[Role]string{Item: "item", Entry: "entry", Passage: "passage", Heading: "heading", Lead: "lead", Alert: "alert"}
	for r := range doc.Records {
		text := fmt.Appendf(nil, "%s|%s|%s", roles[r.Role], r.Context, r.Text)
		for _, f := range r.Fields {
			text = fmt.Appendf(text, "%s=%s;", f.Name, f.Value)
		}
		got = append(got, string(text))
	}
	return got
}

// repeatLines writes a pattern n times, with each # as the number of the turn.
func repeatLines(n int, pattern string) string {
	var text strings.Builder
	for i := range n {
		text.WriteString(strings.ReplaceAll(pattern, "#", fmt.Sprint(i)))
	}
	return text.String()
}

var pageSamples = map[string]struct {
	page string
	want []string
}{
	"each control of a row is a field": {`- table [ref=e1]:
  - row [ref=e2]:
    - columnheader "No" [ref=e3]
    - columnheader "Do" [ref=e4]
  - row [ref=e5]:
    - cell "7" [ref=e6]
    - cell "Pay Void" [ref=e7]:
      - button "Pay" [disabled] [ref=e8] [cursor=pointer]
      - button [ref=e9]:
        - img "Void" [ref=e10]
  - row [ref=e11]:
    - cell "8" [ref=e12]
    - cell [ref=e13]:
      - textbox "Sum" [invalid] [ref=e14]: "-1"
  - row [ref=e15]:
    - cell "a" [ref=e16]
    - cell "b" [ref=e17]
    - cell "c" [ref=e18]
- navigation [ref=e19]:
  - link "Next" [ref=e20]
`, []string{
		"item||No=7;Do#1=button \"Pay\" [disabled] [ref=e8];Do#2=button [ref=e9]\n  img \"Void\" [ref=e10];",
		`alert||No=8;Do#1=textbox "Sum" [invalid] [ref=e14]: "-1";`,
		"item||column1=a;column2=b;column3=c;",
		`lead||link "Next" [ref=e20]`,
	}},
	"inputs that follow each other are a form": {`- main [ref=e1]:
  - heading "Vendor" [level=1] [ref=e2]
  - status [ref=e3]: Draft saved
  - generic [ref=e4]:
    - text: IBAN
    - textbox "IBAN" [invalid] [ref=e5]: DE1
  - combobox "Land" [ref=e6]:
` + repeatLines(30, "    - option \"L#\"\n") + `    - option "Peru" [selected]
  - button "Save" [ref=e7]
- contentinfo [ref=e8]:
  - textbox "Mail" [ref=e9]
- button "Chat" [ref=e10]
`, []string{
		"alert|Vendor|status [ref=e3]: Draft saved",
		"lead|Vendor (form)|textbox \"IBAN\" [invalid] [ref=e5]: DE1\ncombobox \"Land\" [ref=e6] (31 options)\n" +
			"  option \"Peru\" [selected]\nbutton \"Save\" [ref=e7]",
		`alert|Vendor|textbox "IBAN" [invalid] [ref=e5]: DE1`,
		`passage|combobox "Land" [ref=e6]|option "L17"`,
		"heading||contentinfo (controls: 1)",
		`passage|contentinfo|textbox "Mail" [ref=e9]`,
		`item||button "Chat" [ref=e10]`,
	}},
	"cards are no form, and none stands under the heading of another": {repeatLines(9, `- generic [ref=a#]:
  - heading "Lamp #" [level=3] [ref=b#]
  - spinbutton "Count" [ref=c#]
  - button "Buy" [ref=d#]
`), []string{
		"item||heading \"Lamp 4\" [level=3] [ref=b4]\nspinbutton \"Count\" [ref=c4]\nbutton \"Buy\" [ref=d4]",
	}},
	"a dialog is one alert": {`- button "Open" [ref=e1]
- dialog "Sure?" [ref=e2]:
  - paragraph [ref=e3]: No way back.
  - button "Yes" [ref=e4]
`, []string{"alert||dialog \"Sure?\" [ref=e2]\n  paragraph [ref=e3]: No way back.\n  button \"Yes\" [ref=e4]"}},
	"flat rows that end in buttons": {
		repeatLines(5, "uid=1_#0 \"INV-#\"\nuid=1_#1 button \"Void\"\n"),
		[]string{"item||uid=1_20 \"INV-2\"\nuid=1_21 button \"Void\""},
	},
	"flat rows that may start with buttons": {
		repeatLines(5, "uid=1_#0 button \"Void\"\nuid=1_#1 \"INV-#\"\n"),
		[]string{`item||uid=1_21 "INV-2"`, `item||uid=1_30 button "Void"`},
	},
}

func TestAPageIsSplitIntoWhatOneActsOn(t *testing.T) {
	for name, sample := range pageSamples {
		t.Run(name, func(t *testing.T) {
			got := pageRecords(t, sample.page)
			for _, want := range sample.want {
				if !slices.Contains(got, want) {
					t.Errorf("%q is not among %q", want, got)
				}
			}
		})
	}
}

func FuzzSnapshot(f *testing.F) {
	for _, sample := range pageSamples {
		f.Add(sample.page)
	}
	f.Fuzz(func(t *testing.T, page string) {
		doc, _ := splitSnapshot(source{data: []byte(page)})
		for r := range doc.Records {
			if r.Start >= r.End || r.End > len(page) || r.Line != 1+strings.Count(page[:r.Start], "\n") {
				t.Fatalf("misplaced record %+v", r)
			}
		}
	})
}
