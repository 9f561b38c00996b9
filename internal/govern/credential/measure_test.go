package credential

import (
	"bytes"
	"cmp"
	"flag"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

var folder = flag.String("folder", "", "a folder whose text files TestMeasureFolder searches")

// TestMeasureShareFound counts a credential as found if one match covers all of it.
func TestMeasureShareFound(t *testing.T) {
	const samples = 50
	g := newGenerator(7)
	for _, setting := range settings {
		total, misses := 0, map[string]int{}
		for _, k := range kinds {
			// A kind with a mark of its own gets no help from its name.
			name := cmp.Or(k.name, "value")
			before, after, _ := strings.Cut(setting.write(name, "VALUE_HERE"), "VALUE_HERE")
			for range samples {
				text := setting.write(name, g.fill(k.format))
				covers := func(m Match) bool { return m.Start <= len(before) && m.End >= len(text)-len(after) }
				if !slices.ContainsFunc(Find([]byte(text)), covers) {
					misses[k.title]++
					total++
				}
			}
		}
		all := samples * len(kinds)
		t.Logf("%s: %d of %d, of %d kinds; missed %v", setting.title, all-total, all, len(kinds), misses)
		if total > all/100 {
			t.Errorf("%s: over 1%% missed", setting.title)
		}
	}
}

func TestMeasureFalseAlarms(t *testing.T) {
	const size = 500_000
	for _, title := range slices.Sorted(maps.Keys(ordinaryResults)) {
		text := string(newGenerator(8).repeat(ordinaryResults[title], size))
		alarms := append(found(text), found(toJSON(text))...)
		t.Logf("%s: %d false alarms in %d bytes, plain and as a JSON string", title, len(alarms), size)
		if len(alarms) > 0 {
			t.Errorf("%s: found %q", title, alarms[0])
		}
	}
}

// TestMeasureFolder prints each finding in real files, for the reader to judge.
func TestMeasureFolder(t *testing.T) {
	if *folder == "" {
		t.Skip("needs -folder")
	}
	files, size, flagged, byKind := 0, 0, 0, map[string]int{}
	err := filepath.WalkDir(*folder, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		text, err := os.ReadFile(path)
		if err != nil || !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0 {
			return err
		}
		matches := Find(text)
		files++
		size += len(text)
		flagged += min(len(matches), 1)
		for _, m := range matches {
			byKind[m.Kind]++
			t.Logf("%s %q %.60q %s", m.Kind, text[max(m.Start-30, 0):m.Start], text[m.Start:m.End], path)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Logf("%d of %d files (%.1f MB) have findings: %v", flagged, files, float64(size)/1e6, byKind)
}

// hostile has texts that start a rule as often as can be, or keep it reading.
var hostile = map[string]string{
	"names":       "token=",
	"passwords":   "password=f(",
	"quotes":      `password:"a`,
	"URLs":        "://a:",
	"manifests":   "data: a: kind: Secret ",
	"netrc":       "machine a.b password ",
	"DSNs":        "@tcp(",
	"curl":        "curl -u a:",
	"cookies":     "cookie:a=",
	"bearers":     "authorization:",
	"backslashes": `:\\\\\\\\`,
	"PEM":         "-----BEGIN PRIVATE KEY",
	"JWTs":        "ey<alnum:24>-",
	"dull keys":   "ghp_" + strings.Repeat("a", 36),
	"long keys":   "ZXlKaGJHY2lPaU-",
	"providers":   "twitter=<alnum:15> ",
	"states":      "twitch=a=<alnum:1>=<alnum:2>= linear-fastly=<alnum:3>=<alnum:1>==",
	"late words":  "test_q~",
}

func BenchmarkFind(b *testing.B) {
	texts := maps.Clone(ordinaryResults)
	texts["secrets"] = strings.Repeat(ordinaryResults["log"], 4) + "ghp_<alnum:36> AKIA<b32:16> DB_PASSWORD=<alnum:16>\n"
	texts["JWTs"] = strings.Repeat(ordinaryResults["log"], 4) + "Authorization: Bearer <json:12>.<json:90>.<url:43>\n"
	for title, format := range hostile {
		texts["hostile "+title] = format
	}
	for _, title := range slices.Sorted(maps.Keys(texts)) {
		b.Run(title, func(b *testing.B) {
			text := newGenerator(9).repeat(texts[title], 1<<16)
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				Find(text)
			}
		})
	}
}

func BenchmarkShortString(b *testing.B) {
	text := []byte(`"note": "renewed the yearly plan"`)
	Find(text)
	b.ReportAllocs()
	for b.Loop() {
		Find(text)
	}
}

func BenchmarkLoadRules(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		loadRules()
	}
}
