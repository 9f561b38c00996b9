package masking

import (
	"bytes"
	"slices"
)

const (
	// maxKeyBlockBytes is more than a private key takes.
	maxKeyBlockBytes = 64 << 10
	// maxLineBytes is how much of an unfinished line a stream holds back.
	maxLineBytes = 1 << 20
	// contextBytes is how much of what has been released is read again, since a name may stand lines above its value.
	contextBytes = 512
)

// A Stream masks text that comes in pieces. It holds back what a later piece
// could turn into a secret: an unfinished line, or an unfinished block of PEM.
type Stream struct {
	Masker *Masker
	// Masked says that something has been masked.
	Masked bool

	context []byte
	pending []byte
}

// Add returns as much of the text so far as is ready, masked. It takes over data.
func (s *Stream) Add(data []byte) []byte {
	if s.Masker == nil {
		return data
	}
	s.pending = append(s.pending, data...)
	if len(s.pending) < maxLineBytes && !bytes.ContainsAny(data, "\r\n") {
		return nil
	}
	return s.release(readyBytes(s.pending))
}

// Rest returns what is still held back, once the text has ended.
func (s *Stream) Rest() []byte { return s.release(len(s.pending)) }

func (s *Stream) release(n int) []byte {
	ready := slices.Clip(s.pending[:n])
	s.pending = bytes.Clone(s.pending[n:])
	if n == 0 {
		return nil
	}
	text := slices.Concat(s.context, ready)
	masked := s.Masker.replace(Scope{}, ready, within(s.Masker.find(text), len(s.context), n))
	s.context = bytes.Clone(text[max(len(text)-contextBytes, 0):])
	s.Masked = s.Masked || !bytes.Equal(masked, ready)
	return masked
}

func readyBytes(text []byte) int {
	end := bytes.LastIndexAny(text, "\r\n") + 1
	if len(text)-end >= maxLineBytes {
		// A line that never ends is cut between two values if there is such a place.
		if separator := bytes.LastIndexAny(text[end:], ",;"); separator >= 0 {
			return end + separator + 1
		}
		return len(text)
	}
	begin := bytes.LastIndex(text[:end], []byte("-----BEGIN"))
	isOpen := begin >= 0 && !bytes.Contains(text[begin:end], []byte("-----END"))
	if isOpen && end-begin < maxKeyBlockBytes {
		return bytes.LastIndexAny(text[:begin], "\r\n") + 1
	}
	return end
}
