package postcall

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/mcp/content"
	"contextweaver/internal/mcp/protocol"
	"contextweaver/internal/results/view"
	"contextweaver/internal/store/storetest"
)

type object = map[string]any

func document(uri, text string) object {
	return object{"type": "resource", "resource": object{"uri": uri, "text": text}}
}

func blob(uri, mimeType, data string) object {
	return object{"type": "resource", "resource": object{"uri": uri, "mimeType": mimeType, "blob": encode(data)}}
}

func encode(data string) string { return base64.StdEncoding.EncodeToString([]byte(data)) }

func blocks(all ...object) object { return object{"content": all} }

// processed returns the reply to a result, and the result as JSON.
func processed(t *testing.T, p *Pipeline, call Call, result object) (Reply, []byte) {
	t.Helper()
	raw, err := json.Marshal(result)
	storetest.Must(t, err)
	call.Who, call.ToolID = owner, "files.read"
	p.Begin(&call)
	reply := p.Process(t.Context(), &call, raw)
	return reply, raw
}

// referenced returns what a reference to a whole artifact stands for.
func referenced(t *testing.T, p *Pipeline, handle string) string {
	t.Helper()
	a, err := p.services.Artifacts.Open(t.Context(), owner.Tenant, handle)
	storetest.Must(t, err)
	value, err := view.Extract(t.Context(), a, view.Selector{}, nil, 1<<20)
	storetest.Must(t, err)
	return string(rawjson.Unquote(value))
}

var binaryData = strings.Repeat("\x00\xff\x10", 10_000)

func TestLargeBlocksOfAnyKindAreStored(t *testing.T) {
	p := newPipeline(t)
	var links []object
	var listed strings.Builder
	for i := range 300 {
		links = append(links, object{"type": "resource_link", "uri": fmt.Sprint("repo://file", i)})
		fmt.Fprintf(&listed, `{"type":"resource_link","uri":"repo://file%d"}`+"\n", i)
	}
	textBlob := blob("repo://a.log", "application/octet-stream", buildLog)
	mirrored := object{"content": []object{textBlob}, "structuredContent": blocks(textBlob)}
	for name, c := range map[string]struct {
		result        object
		shown, stored string
	}{
		"one document":         {blocks(document("repo://a.log", buildLog)), "repo://a.log", buildLog},
		"a text blob, twice":   {mirrored, "bad login", buildLog},
		"many links":           {blocks(links...), "300", listed.String()},
		"a link beside a text": {blocks(document("a", buildLog), links[7]), "repo://file7", buildLog},
		"documents and a text": {
			blocks(document("a\nb", "one"), document("c", buildLog), object{"type": "text", "text": "Done."}),
			"bad login", "==> a%0Ab <==\none\n==> c <==\n" + buildLog + "==> (rest of the result) <==\nDone.",
		},
	} {
		t.Run(name, func(t *testing.T) {
			reply, _ := processed(t, p, Call{}, c.result)
			if len(reply.JSON) > 4000 || !bytes.Contains(reply.JSON, []byte(c.shown)) {
				t.Errorf("the reply has %d bytes: %.900s", len(reply.JSON), reply.JSON)
			}
			if got := referenced(t, p, reply.Handle); got != c.stored {
				t.Errorf("stored %.200q, want %.200q", got, c.stored)
			}
		})
	}
}

func TestABinaryBlobIsNamedAndCanBePassedOn(t *testing.T) {
	p := newPipeline(t)
	pdf := blob("repo://a.pdf", "application/pdf", binaryData)
	fromTool, _ := processed(t, p, Call{}, blocks(pdf))
	fromRead, _ := processed(t, p, Call{Method: protocol.ReadResource}, object{"contents": []any{pdf["resource"]}})
	for _, note := range []string{
		string(content.Split(fromTool.JSON).Payload),
		string(content.SplitResource(fromRead.JSON).Payload),
	} {
		if !strings.HasPrefix(note, "repo://a.pdf (application/pdf, 30000 bytes)") {
			t.Fatalf("the note is %.300q", note)
		}
		if handle := strings.Split(note, `"`)[3]; referenced(t, p, handle) != encode(binaryData) {
			t.Errorf("%s does not hold the blob", handle)
		}
	}
}

func TestManyBlobsStayWithinTheBudget(t *testing.T) {
	p := newPipeline(t)
	var blobs []object
	for i := range 40 {
		blobs = append(blobs, blob(fmt.Sprint("repo://", i), "font/woff", binaryData[:900]))
	}
	reply, _ := processed(t, p, Call{}, blocks(blobs...))
	if uris := strings.Count(referenced(t, p, reply.Handle), "repo://"); len(reply.JSON) > 4000 || uris != 40 {
		t.Errorf("the reply has %d bytes, and its artifact %d URIs", len(reply.JSON), uris)
	}
}

func TestAnImagePassesOnce(t *testing.T) {
	image := object{"type": "image", "mimeType": "image/png", "data": encode(binaryData)}
	copied := object{"url": "data:image/png;base64," + encode(binaryData), "width": 640}
	reply, _ := processed(t, newPipeline(t), Call{}, object{"content": []object{image}, "structuredContent": copied})
	images := bytes.Count(reply.JSON, []byte(encode(binaryData)))
	if images != 1 || reply.Summary != nil || !strings.Contains(reply.Text(), `"width":640`) {
		t.Errorf("got %d images, and the text %.200q", images, reply.Text())
	}
}

func TestWhatFitsIsUntouched(t *testing.T) {
	p := newPipeline(t)
	for name, c := range map[string]struct {
		call   Call
		result object
	}{
		"small blobs":        {Call{}, blocks(blob("a", "text/plain", buildLog[:900]), blob("b", "font/woff", binaryData[:300]))},
		"small documents":    {Call{}, blocks(document("a", "one"), document("b", "two"))},
		"an image as a blob": {Call{}, blocks(blob("a", "image/png", binaryData))},
		"within max_tokens":  {Call{MaxTokens: 20_000}, blocks(blob("a", "font/woff", binaryData[:9000]))},
	} {
		if reply, raw := processed(t, p, c.call, c.result); !bytes.Equal(reply.JSON, raw) {
			t.Errorf("%s: got %.300s", name, reply.JSON)
		}
	}
}

func TestCodePassesWholeUnlessAPartIsNamed(t *testing.T) {
	p := newPipeline(t)
	var diff strings.Builder
	for i := range 90 {
		fmt.Fprintf(&diff, "--- a/src/mod%d.py\n+++ b/src/mod%[1]d.py\n@@ -1,3 +1,3 @@\n def settle(error):\n"+
			"     # the type of this diff\n-    max_wait = limit\n+    max_wait = 2\n", i)
	}
	for intent, isWhole := range map[string]bool{
		"":                                true,
		"review this diff for any error":  true,
		"what type of change is it, e.g.": true,
		"is min_wait or max_wai changed":  true,
		"what does settle do":             false,
		"the change to src/mod7.py":       false,
		"where is max_wait set":           false,
		"uses of `limit`":                 false,
	} {
		reply, _ := processed(t, p, Call{Intent: intent}, blocks(object{"type": "text", "text": diff.String()}))
		if got := reply.Summary == nil; got != isWhole {
			t.Errorf("%q: passed whole: %v, want %v", intent, got, isWhole)
		}
	}
}
