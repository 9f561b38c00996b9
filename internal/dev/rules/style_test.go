package rules

import (
	"cmp"
	"go/ast"
	"go/parser"
	"go/token"
	"slices"
	"strings"
	"testing"
)

func TestConditionsAreNotCompressed(t *testing.T) {
	for _, p := range packages(t, everyPackage) {
		positions := token.NewFileSet()
		for _, file := range parse(t, positions, p.Dir, p.allFiles()) {
			for node := range ast.Preorder(file) {
				if problem := compression(node); problem != "" {
					t.Errorf("%s: %s", positions.Position(node.Pos()), problem)
				}
			}
		}
	}
}

const (
	unrelatedInit  = "this if does one thing and tests another: make it two statements"
	mixedOperators = "&& and || are mixed without brackets: give the parts names"
)

// compression says what makes a node hard to read, or returns "".
func compression(node ast.Node) string {
	switch node := node.(type) {
	case *ast.IfStmt:
		if node.Init != nil && !testsWhatItSets(node) {
			return unrelatedInit
		}
	case *ast.BinaryExpr:
		if node.Op == token.LOR && slices.ContainsFunc([]ast.Expr{node.X, node.Y}, isBareAnd) {
			return mixedOperators
		}
	}
	return ""
}

// testsWhatItSets reports whether the condition of an if uses a variable that its first statement assigns.
func testsWhatItSets(statement *ast.IfStmt) bool {
	assignment, ok := statement.Init.(*ast.AssignStmt)
	if !ok {
		return false
	}
	assigned := map[string]bool{}
	for _, target := range assignment.Lhs {
		if variable, ok := target.(*ast.Ident); ok {
			assigned[variable.Name] = true
		}
	}
	for node := range ast.Preorder(statement.Cond) {
		if used, ok := node.(*ast.Ident); ok && assigned[used.Name] {
			return true
		}
	}
	return false
}

// isBareAnd reports whether an expression is an && with no brackets around it.
func isBareAnd(expression ast.Expr) bool {
	binary, ok := expression.(*ast.BinaryExpr)
	return ok && binary.Op == token.LAND
}

func TestCompressionIsRecognized(t *testing.T) {
	for statement, want := range map[string]string{
		"if err := f(); err != nil {}":     "",
		"if x.n, err = f(); err != nil {}": "",
		"if n := f(); ok {}":               unrelatedInit,
		"if x.ok = f(); !x.ok {}":          unrelatedInit,
		"if f(); ok {}":                    unrelatedInit,
		"ok = (a && b) || c":               "",
		"ok = a && (b || c)":               "",
		"ok = a && b || c":                 mixedOperators,
		"ok = a || b && c":                 mixedOperators,
	} {
		function, err := parser.ParseExpr("func() {" + statement + "}")
		if err != nil {
			t.Fatal(err)
		}
		got := ""
		for node := range ast.Preorder(function) {
			got = cmp.Or(got, compression(node))
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", statement, got, want)
		}
	}
}

func TestEveryPackageHasAComment(t *testing.T) {
	hasComment := func(file *ast.File) bool { return strings.TrimSpace(file.Doc.Text()) != "" }
	for _, p := range packages(t, everyPackage) {
		// go doc reads no tests, so a comment in one counts only if the package has nothing else.
		names := p.GoFiles
		if len(names) == 0 {
			names = p.allFiles()
		}
		if !slices.ContainsFunc(parse(t, token.NewFileSet(), p.Dir, names), hasComment) {
			t.Errorf("%s needs a package comment that says what it is for and where to start", p.path())
		}
	}
}
