package sql

import (
	"bytes"
	"encoding/csv"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/ncruces/go-sqlite3"

	"contextweaver/internal/base/safetext"
)

const maxCauseBytes = 300

// evaluate runs a query in this process, with no limit of time.
func evaluate(r request, input []byte) (reply, []byte) {
	var tables []*table
	rest := input
	for _, source := range r.Sources {
		tables = append(tables, tablesOf(rest[:source.Size:source.Size], source.Handle)...)
		rest = rest[source.Size:]
	}
	out := window{skip: r.Offset, room: r.MaxBytes}
	remarks, err := answer(r.Query, tables, len(input), &out)
	switch {
	case errors.Is(err, errMemory):
		return reply{Failure: &QueryError{Cause: err.Error()}}, nil
	case err != nil:
		cause := strings.TrimPrefix(err.Error(), "sqlite3: ")
		cause = strings.TrimPrefix(cause, "SQL logic error: ")
		return reply{Failure: &QueryError{safetext.Clip(cause, maxCauseBytes), describe(tables)}}, nil
	case out.skip > 0:
		size := r.Offset - out.skip
		return reply{Failure: failuref("offset %d is past the output of %d bytes; leave it out", r.Offset, size)}, nil
	}
	return reply{More: out.isFull, StartsInQuotes: out.skippedQuotes%2 == 1, Remarks: remarks}, out.kept
}

// answer writes the output of a query, and returns the remarks that go with it.
func answer(q Query, tables []*table, inputBytes int, out *window) (remarks []string, err error) {
	defer func() {
		// The driver panics when SQLite's memory is used up.
		switch cause := recover(); {
		case isOutOfMemory(cause) || errors.Is(err, sqlite3.NOMEM):
			err = errMemory
		case cause != nil:
			panic(cause)
		}
	}()
	db, err := openDatabase(inputBytes)
	if err != nil {
		return nil, err
	}
	defer db.conn.Close()

	statement, err := db.prepare(q.Text, tables)
	if err != nil {
		return nil, err
	}
	defer statement.Close()
	if q.Lossless {
		if err := db.checkLossless(statement); err != nil {
			return nil, err
		}
	}
	rows, err := writeCSV(statement, out)
	if rows == 0 {
		remarks = append(remarks, "No rows.")
	}
	return append(remarks, remarksOn(db.tables)...), err
}

func isOutOfMemory(cause any) bool {
	return cause != nil && strings.Contains(fmt.Sprint(cause), "out of memory")
}

// writeCSV runs a statement until it ends or out is full, and counts its rows.
func writeCSV(statement *sqlite3.Stmt, out *window) (rows int, err error) {
	record := make([]string, statement.ColumnCount())
	isComputed := make([]bool, len(record))
	for i := range record {
		record[i] = statement.ColumnName(i)
		isComputed[i] = statement.ColumnOriginName(i) == ""
	}
	// A query that fails at its first row must do so even if the header fills out.
	hasRow := statement.Step()
	out.add(record)
	for hasRow {
		rows++
		for i := range record {
			record[i] = cellText(statement, i, isComputed[i])
		}
		out.add(record)
		hasRow = !out.isFull && statement.Step()
	}
	return rows, statement.Err()
}

func cellText(statement *sqlite3.Stmt, i int, isComputed bool) string {
	switch statement.ColumnType(i) {
	case sqlite3.FLOAT:
		return floatText(statement.ColumnFloat(i), isComputed)
	case sqlite3.BLOB:
		return hex.EncodeToString(statement.ColumnRawBlob(i))
	default:
		return statement.ColumnText(i)
	}
}

// floatText writes a stored number in full. A computed one keeps the 15 digits
// that a float is sure of, since the rest is the noise of binary fractions.
func floatText(value float64, isComputed bool) string {
	size := math.Abs(value)
	if isComputed && size < 1e15 {
		value, _ = strconv.ParseFloat(strconv.FormatFloat(value, 'e', 14, 64), 64)
	}
	switch {
	case value == 0:
		return "0" // never -0
	case size < 1e-9 || size >= 1e21:
		return strconv.FormatFloat(value, 'e', -1, 64)
	}
	return strconv.FormatFloat(value, 'f', -1, 64)
}

// A window keeps the part of the output that a query asks for.
type window struct {
	skip          int64 // bytes still to pass over
	skippedQuotes int
	room          int
	kept          []byte
	isFull        bool // something did not fit

	line    bytes.Buffer
	encoder *csv.Writer // to line
}

func (w *window) add(record []string) {
	if w.encoder == nil {
		w.encoder = csv.NewWriter(&w.line)
	}
	w.line.Reset()
	if len(record) == 1 && record[0] == "" {
		w.line.WriteString(`""`) // Readers of CSV skip a blank line.
	}
	_ = w.encoder.Write(record) // A buffer takes every write.
	w.encoder.Flush()

	skipped := min(w.skip, int64(w.line.Len()))
	w.skip -= skipped
	w.skippedQuotes += bytes.Count(w.line.Bytes()[:skipped], []byte(`"`))
	wanted := w.line.Bytes()[skipped:]
	fitting := min(len(wanted), w.room-len(w.kept))
	w.kept = append(w.kept, wanted[:fitting]...)
	w.isFull = w.isFull || fitting < len(wanted)
}
