package summary

import (
	"bytes"
	"slices"
	"strings"
)

// table returns the set that the sql view calls t, or nil if the payload is not mainly rows.
func (s *survey) table() *set {
	if len(s.sets) == 0 || s.sets[0].columns == nil {
		return nil
	}
	return s.sets[0]
}

// sqlView returns a query that works as written, and is near what the intent asks for.
func (s *survey) sqlView() string {
	query := "select count(*) from t"
	columns := slices.DeleteFunc(s.rankedColumns(), func(col *column) bool {
		sortsRightly := col.isNumeric() || col.kinds[timeValue] > 0
		return col.set != s.table() || !sortsRightly || !col.isAsked || col.depth() > 0
	})
	if len(columns) > 0 {
		query = "select * from t order by " + sqlName(columns[0].name) + " desc limit 10"
	}
	return `"sql":` + quote(query)
}

// sqlName quotes a column's name, which may be a keyword or hold anything.
func sqlName(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

// sqlTypes says which columns of t are numbers, or is empty if there is no table.
func (s *survey) sqlTypes() string {
	const namesBytes = 100
	if s.table() == nil {
		return ""
	}
	var names []string
	for _, col := range s.table().telling() {
		if col.isNumeric() {
			names = append(names, s.name(col.name))
		}
	}
	if names == nil {
		return ""
	}
	return ". Numeric in sql: " + list(names, ", ", len(names), namesBytes)
}

// isNumeric reports whether the sql view surely reads the column as numbers. It knows no units.
func (col *column) isNumeric() bool {
	hasUnits := col.series.dimensions&(scaled|bareB|size|elapsed) != 0 || bytes.ContainsAny(col.series.high.spelling, "kKmMBT")
	return col.filled > 0 && col.kinds[numberValue]*20 >= col.filled*19 && !hasUnits && col.series.dimensions.isOrdered()
}
