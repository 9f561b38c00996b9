package content

import (
	"errors"
	"strings"
	"testing"

	"contextweaver/internal/base/rawjson"
)

func TestLinksStayOutOfALargerText(t *testing.T) {
	const link = `{"type":"resource_link","uri":"repo://some/dir/file"}`
	data := "[" + strings.Repeat("1,", 5000) + "1]"
	list := strings.Repeat(link+"\n", 30)
	parts := Split([]byte(`{"content":[` + strings.Repeat(link+",", 30) + string(textBlock(data)) + `]}`))

	var stored string
	unpacked := parts.Unpack(func(lines []byte) (string, error) {
		stored = string(lines)
		return "artifact:list", nil
	})
	if string(unpacked.Payload) != data || stored != list {
		t.Errorf("the payload has %d bytes, want %d; stored %.100q", len(unpacked.Payload), len(data), stored)
	}
	reply := string(unpacked.Replace("summary"))
	if !strings.Contains(reply, "30 links") || !strings.Contains(reply, "artifact:list") {
		t.Errorf("the reply does not lead to the links: %s", reply)
	}

	unstored := parts.Unpack(func([]byte) (string, error) { return "", errors.New("the store is down") })
	if string(unstored.Payload) != data+"\n"+list {
		t.Error("links that could not be stored were lost")
	}
}

func TestAResourceOfManyBlobsKeepsAURI(t *testing.T) {
	const blob = `{"uri":"repo://fonts","blob":"AP8Q"}`
	parts := SplitResource([]byte(`{"contents":[` + strings.Repeat(blob+",", 9) + blob + `]}`)).
		Unpack(func([]byte) (string, error) { return "artifact:blob", nil })
	for _, reply := range [][]byte{parts.JSON(), parts.Replace("summary")} {
		if !strings.HasPrefix(string(rawjson.Get(reply, "contents")), `[{"uri":"repo://fonts"`) {
			t.Errorf("got %.100s", reply)
		}
	}
}
