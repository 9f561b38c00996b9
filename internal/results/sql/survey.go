package sql

import (
	"strconv"
	"strings"
)

// survey finds the columns of a table, and the types of those in a scope.
func (t *table) survey(s scope) {
	t.scope, t.isTooWide = s, false
	t.rowCount, t.columns, t.recent = 0, nil, nil
	t.byKey, t.byFoldedName = map[string]*column{}, map[string]*column{}
	for row := range t.rows(s.wantsPath) {
		t.cursor++
		t.rowCount++
		for position := range row {
			if c := t.columnFor(position, row[position].name); c != nil {
				c.observe(&row[position])
			}
		}
	}
	switch {
	case t.rowCount == 0: // Only an empty text has none.
		t.addColumn("line")
		t.addColumn("text")
	case len(t.columns) == 0: // SQLite wants one.
		t.addColumn("value")
	}
	for _, c := range t.columns {
		c.settle()
	}
}

// columnFor returns the column for the next cell of the current row, adding it
// if it is new. It returns nil if the table has no room for it.
func (t *table) columnFor(position int, key string) *column {
	if position == len(t.recent) {
		t.recent = append(t.recent, nil)
	}
	c := t.recent[position]
	if c == nil || c.key != key {
		c = t.byKey[key]
	}
	if c == nil {
		c = t.addColumn(key)
		if c == nil {
			return nil
		}
		t.byKey[key] = c
	}
	t.recent[position] = c
	for c != nil && c.lastRow == t.cursor { // The row has had a cell of this name.
		if c.duplicate == nil {
			c.duplicate = t.addColumn(key)
		}
		c = c.duplicate
	}
	if c != nil {
		c.lastRow = t.cursor
	}
	return c
}

// addColumn names a column so that SQLite, which ignores case, tells it from the others.
func (t *table) addColumn(key string) *column {
	if len(t.columns) == maxColumns {
		t.isTooWide = true
		return nil
	}
	base := strings.ReplaceAll(strings.ToValidUTF8(key, "\uFFFD"), "\x00", "\uFFFD")
	c := &column{key: key, name: base}
	// The rowid must stay within reach by one of its names.
	for n := 2; t.byFoldedName[strings.ToLower(c.name)] != nil || strings.EqualFold(c.name, "_rowid_"); n++ {
		c.name = base + "_" + strconv.Itoa(n)
	}
	c.isInScope = t.scope.hasStar || t.scope.mayName(c.name)
	t.byFoldedName[strings.ToLower(c.name)] = c
	t.columns = append(t.columns, c)
	return c
}
