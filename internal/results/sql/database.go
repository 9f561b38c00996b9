package sql

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/vfs"
)

const (
	// SQLite reserves its memory at the start: spareBytes and as much as the input
	// takes, but with the input no more than sharedBytes. The rest of the
	// sandbox's limit is for temporary files in Go's heap.
	spareBytes  = 96 << 20
	sharedBytes = 260 << 20

	fileSystem = "contextweaver-temp"
)

var (
	errMemory = errors.New("the query was stopped at the memory limit of 512 MB; " +
		"name fewer columns, filter before joining, or add a limit")
	errNotSelect = errors.New("a query can only read; send one select statement")
)

// A database holds the tables that one query names.
type database struct {
	conn      *sqlite3.Conn
	tables    []*table
	isLoading bool // the statements are ours, not the query
}

func openDatabase(inputBytes int) (*database, error) {
	vfs.Register(fileSystem, tempFS{})
	reserved := min(spareBytes+inputBytes, sharedBytes-inputBytes)
	ctx := sqlite3.WithMaxMemory(context.Background(), int64(reserved))
	conn, err := sqlite3.OpenContext(ctx, "file::memory:?vfs="+fileSystem)
	if err != nil {
		return nil, err
	}
	conn.Limit(sqlite3.LIMIT_ATTACHED, 0)
	db := &database{conn: conn}
	return db, errors.Join(
		conn.Exec("pragma temp_store = file; pragma journal_mode = off"),
		conn.CreateWindowFunction("sum", 1, sqlite3.DETERMINISTIC|sqlite3.INNOCUOUS, newSum),
		conn.CreateCollation(string(dayFirst), dayFirst.compare),
		conn.CreateCollation(string(monthFirst), monthFirst.compare),
		conn.SetAuthorizer(db.authorize),
	)
}

// prepare makes a query ready to run. It is compiled against empty tables, which
// tells what it reads, and only that is loaded.
func (db *database) prepare(text string, tables []*table) (*sqlite3.Stmt, error) {
	query := scopeOf(text)
	for _, t := range tables {
		if query.hasWord(t.name) {
			t.survey(query)
			db.tables = append(db.tables, t)
		}
	}
	if err := db.forEachTable(db.create); err != nil {
		return nil, err
	}
	statement, err := db.compile(text)
	if err != nil {
		return nil, err
	}
	// The authorizer is not told of the columns that these joins compare.
	isNatural, hasUsing := query.hasWord("natural"), query.hasWord("using")
	for _, t := range db.tables {
		for _, c := range t.columns {
			mayBeCompared := isNatural || (hasUsing && query.mayName(c.name))
			c.isRead = c.isRead || mayBeCompared
		}
	}
	if err := db.forEachTable(db.load); err != nil {
		return nil, errors.Join(err, statement.Close())
	}
	return statement, nil
}

// compile accepts one statement that only reads.
func (db *database) compile(text string) (*sqlite3.Stmt, error) {
	if strings.ContainsRune(text, 0) {
		return nil, errors.New("the query holds a NUL character, at which SQLite would stop reading; write char(0)")
	}
	statement, rest, err := db.conn.Prepare(text)
	switch {
	case errors.Is(err, sqlite3.AUTH):
		return nil, errNotSelect
	case err != nil:
		return nil, err
	case statement == nil:
		return nil, errNotSelect
	}
	// VACUUM asks the authorizer nothing until it runs.
	isSelect := statement.ReadOnly() && statement.ColumnCount() > 0
	second, _, err := db.conn.Prepare(rest)
	isAlone := second == nil && err == nil
	if !isSelect || !isAlone {
		return nil, errors.Join(errNotSelect, statement.Close(), second.Close())
	}
	return statement, nil
}

// authorize lets a query do nothing but read, and notes the columns that it
// reads. This build of SQLite has no function that reaches a file.
func (db *database) authorize(action sqlite3.AuthorizerActionCode, table, column, _, _ string) sqlite3.AuthorizerReturnCode {
	if db.isLoading {
		return sqlite3.AUTH_OK
	}
	switch action {
	case sqlite3.AUTH_READ:
		if c := db.column(table, column); c != nil {
			c.isRead = true
		}
		return sqlite3.AUTH_OK
	case sqlite3.AUTH_SELECT, sqlite3.AUTH_FUNCTION, sqlite3.AUTH_RECURSIVE:
		return sqlite3.AUTH_OK
	default:
		return sqlite3.AUTH_DENY
	}
}

// column returns nil for a name that is none of ours.
func (db *database) column(table, name string) *column {
	for _, t := range db.tables {
		if t.name == table {
			return t.byFoldedName[strings.ToLower(name)]
		}
	}
	return nil
}

// checkLossless refuses a statement that outputs a column as it is, if that has lost text.
func (db *database) checkLossless(statement *sqlite3.Stmt) error {
	for i := range statement.ColumnCount() {
		c := db.column(statement.ColumnTableName(i), statement.ColumnOriginName(i))
		if c != nil && c.lostText() != "" {
			return fmt.Errorf("%s is numeric, so a cell such as %q would not be passed on; "+
				"select %[1]s + 0 to accept that, or use jq, grep or lines", quoted(c.name), c.lostText())
		}
	}
	return nil
}

// forEachTable runs our own statements, which may write.
func (db *database) forEachTable(do func(*table) error) error {
	db.isLoading = true
	defer func() { db.isLoading = false }()
	for _, t := range db.tables {
		if err := do(t); err != nil {
			return err
		}
	}
	return nil
}
