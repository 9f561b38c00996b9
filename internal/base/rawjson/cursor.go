package rawjson

import "iter"

// A Cursor goes through a value once, however deep its caller descends. Nested
// calls of [Members] and [Elements] would read an inner value again at each level.
// At malformed JSON it stops for good.
type Cursor struct {
	data   []byte
	i      int // where the next value starts, or the last one ended
	depth  int
	broken bool
}

// NewCursor returns a cursor before a value.
func NewCursor(value []byte) *Cursor { return &Cursor{data: value, i: SkipSpace(value, 0)} }

// Kind returns the [Kind] of the value ahead.
func (c *Cursor) Kind() byte { return at(c.data, c.i) }

// Offset returns a position in the cursor's input: where the value ahead starts or,
// once that has been read, where it ends.
func (c *Cursor) Offset() int { return c.i }

// Value moves past the value ahead, and returns it.
func (c *Cursor) Value() []byte { return c.Span(func() {}) }

// Span calls read, which may descend into the value ahead, and returns that whole value, or nil if it is malformed.
func (c *Cursor) Span(read func()) []byte {
	start := c.i
	read()
	c.skipUnread(start)
	if c.broken {
		return nil
	}
	return c.data[start:c.i]
}

// Members yields each unquoted key of the object ahead, with the cursor before
// its value. A value that the loop does not read is skipped. Anything but an object yields nothing.
func (c *Cursor) Members() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for more := c.enter('{', '}'); more; more = c.next('}') {
			key := c.key()
			start := c.i
			if c.broken || !yield(key) {
				c.broken = true
				return
			}
			c.skipUnread(start)
		}
	}
}

// Elements is [Cursor.Members] for an array, and yields positions from 0.
func (c *Cursor) Elements() iter.Seq[int] {
	return func(yield func(int) bool) {
		for n, more := 0, c.enter('[', ']'); more; n, more = n+1, c.next(']') {
			start := c.i
			if !yield(n) {
				c.broken = true
				return
			}
			c.skipUnread(start)
		}
	}
}

// enter steps into a container, and reports whether it has a first item.
func (c *Cursor) enter(opener, closer byte) bool {
	if c.broken || c.Kind() != opener {
		return false
	}
	if c.depth >= MaxDepth {
		c.broken = true
		return false
	}
	c.i = SkipSpace(c.data, c.i+1)
	c.depth++
	if c.Kind() == closer {
		return c.next(closer) // it is empty
	}
	return true
}

// next steps to the following item if there is one, and otherwise out of the container.
func (c *Cursor) next(closer byte) bool {
	c.i = SkipSpace(c.data, c.i)
	switch {
	case c.broken:
	case c.Kind() == ',':
		c.i = SkipSpace(c.data, c.i+1)
		return true
	case c.Kind() == closer:
		c.i++
		c.depth--
	default:
		c.broken = true
	}
	return false
}

func (c *Cursor) key() []byte {
	end, ok := SkipString(c.data, c.i)
	colon := SkipSpace(c.data, end)
	if !ok || at(c.data, colon) != ':' {
		c.broken = true
		return nil
	}
	key := Unquote(c.data[c.i:end])
	c.i = SkipSpace(c.data, colon+1)
	return key
}

// skipUnread moves past the value at start, unless the caller has read it.
func (c *Cursor) skipUnread(start int) {
	if c.i == start && !c.broken {
		var ok bool
		c.i, ok = skipValue(c.data, start, c.depth)
		c.broken = !ok
	}
}
