package sql

import (
	"errors"
	"fmt"
	"strings"

	"github.com/ncruces/go-sqlite3"
)

// batchCells is how many values one insert takes. Running a statement costs
// more than storing a row does.
const batchCells = 256

func (db *database) create(t *table) error {
	var columns []string
	for _, c := range t.columns {
		columns = append(columns, sqlite3.QuoteIdentifier(c.name)+" "+c.affinity())
	}
	return db.conn.Exec(fmt.Sprintf("create table %s (%s)", sqlite3.QuoteIdentifier(t.name), strings.Join(columns, ",")))
}

// load fills the columns of a table that the query reads. Rows keep their order,
// so that a rowid is a position.
func (db *database) load(t *table) error {
	var names []string
	for _, c := range t.columns {
		if c.isRead {
			names = append(names, sqlite3.QuoteIdentifier(c.name))
			c.parameter = len(names)
		}
	}
	if len(names) == 0 { // The rows may still be counted.
		names = append(names, sqlite3.QuoteIdentifier(t.columns[0].name))
	}
	name, batchRows := sqlite3.QuoteIdentifier(t.name), max(1, batchCells/len(names))
	values := repeated("("+repeated("?", len(names))+")", batchRows)
	insert, _, err := db.conn.Prepare(fmt.Sprintf("insert into %s (%s) values %s", name, strings.Join(names, ","), values))
	if err != nil {
		return err
	}
	defer insert.Close()

	if err := db.conn.Exec("begin"); err != nil {
		return err
	}
	bound := 0 // rows of the batch
	for row := range t.rows(t.scope.wantsPath) {
		if err := t.bind(insert, bound*len(names), row); err != nil {
			return err
		}
		bound++
		if bound < batchRows {
			continue
		}
		if err := errors.Join(insert.Exec(), insert.ClearBindings()); err != nil {
			return err
		}
		bound = 0
	}
	// The last batch is padded with rows of NULL, which are then taken away.
	if err := insert.Exec(); err != nil {
		return err
	}
	return db.conn.Exec(fmt.Sprintf("delete from %s where _rowid_ > %d; commit", name, t.rowCount))
}

// bind sets the parameters for a row, which follow those of the rows before it.
func (t *table) bind(insert *sqlite3.Stmt, before int, row []cell) error {
	t.cursor++
	for position := range row {
		c := t.columnFor(position, row[position].name)
		if c == nil || !c.isRead {
			continue
		}
		if err := c.bind(insert, before+c.parameter, row[position]); err != nil {
			return err
		}
	}
	return nil
}

func repeated(item string, n int) string {
	return item + strings.Repeat(","+item, n-1)
}
