package shell

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func TestATranscriptAccountsForEveryByteWithinItsLimit(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		tr := transcript{limit: 2000 + random.IntN(20000)}
		var streams, want [2]bytes.Buffer
		var all []byte
		for n := range random.IntN(300) {
			i := random.IntN(2)
			data := fmt.Appendf(nil, "%d%s\n", n, strings.Repeat("x", random.IntN(200)))
			want[i].Write(data)
			all = append(all, data...)
			tr.add(&chunk{stream: &streams[i], data: data})
			if tr.isFull() {
				tr.dropMiddle()
			} else if tr.head == nil && random.IntN(20) == 0 {
				tr.passOn()
			}
			if tr.isFull() {
				t.Fatalf("it holds %d bytes of %d", tr.weight, tr.limit)
			}
		}
		gap := fmt.Appendf(nil, "\n[contextweaver: %d bytes are missing here]\n", tr.dropped)
		head, tail, _ := bytes.Cut(tr.text(), gap)
		isEnds := bytes.HasPrefix(all, head) && bytes.HasSuffix(all, tail)
		if !isEnds || len(head)+len(tail)+int(tr.dropped) != len(all) {
			t.Fatalf("of %d bytes it has %d, a gap of %d, and %d", len(all), len(head), tr.dropped, len(tail))
		}
		tr.passOn()
		for i := range streams {
			if tr.dropped == 0 && streams[i].String() != want[i].String() {
				t.Fatalf("stream %d got %q, want %q", i, &streams[i], &want[i])
			}
		}
	}
}

func TestAShellReadsJoinedWordsBack(t *testing.T) {
	words := []string{"plain", "", "a b", "it's", "a$HOME`id`z", "a\nb", "*", "~", "a;b", "é"}
	printed, err := exec.Command("sh", "-c", `printf '%s\0' `+Join(words)).Output()
	got := strings.Split(strings.TrimSuffix(string(printed), "\x00"), "\x00")
	if err != nil || !slices.Equal(got, words) {
		t.Errorf("got %q, %v", got, err)
	}
}
