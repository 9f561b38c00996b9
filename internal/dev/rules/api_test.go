package rules

import (
	"flag"
	"fmt"
	"go/ast"
	"go/doc"
	"go/token"
	"go/types"
	"os"
	"slices"
	"strings"
	"testing"
)

const apiFile = root + "/api.txt"

var update = flag.Bool("update", false, "rewrite api.txt")

// An export is one name that another module can use.
type export struct {
	name   string // such as gateway.Gateway.Close
	object types.Object
}

// exports returns the public packages' names, with the fields and methods of their types.
func exports(t *testing.T, from types.Importer) (all []export) {
	t.Helper()
	add := func(owner string, object types.Object) {
		if object.Exported() {
			all = append(all, export{owner + "." + object.Name(), object})
		}
	}
	for _, p := range packages(t, listing.isPublic) {
		pkg, err := from.Import(p.ImportPath)
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range pkg.Scope().Names() {
			object := pkg.Scope().Lookup(name)
			add(p.path(), object)
			if _, isType := object.(*types.TypeName); isType && object.Exported() {
				for _, member := range members(object.Type()) {
					add(p.path()+"."+name, member)
				}
			}
		}
	}
	return all
}

// members returns a type's methods and fields, also those that embedding gives it.
func members(of types.Type) (all []types.Object) {
	for method := range types.NewMethodSet(types.NewPointer(of)).Methods() {
		all = append(all, method.Obj())
	}
	return append(all, fields(of)...)
}

func fields(of types.Type) (all []types.Object) {
	if pointer, ok := of.(*types.Pointer); ok {
		of = pointer.Elem()
	}
	if structure, ok := of.Underlying().(*types.Struct); ok {
		for field := range structure.Fields() {
			all = append(all, field)
			if field.Embedded() {
				all = append(all, fields(field.Type())...)
			}
		}
	}
	return all
}

// line gives the name and all that a user can depend on, which the names of parameters are not.
func (e export) line() string {
	spell := func(t types.Type) string {
		return types.TypeString(t, func(p *types.Package) string { return strings.TrimPrefix(p.Path(), module) })
	}
	switch object := e.object.(type) {
	case *types.Const:
		return fmt.Sprintf("%s const %s = %s", e.name, spell(object.Type()), object.Val().ExactString())
	case *types.TypeName:
		if object.IsAlias() {
			return e.name + " type = " + spell(types.Unalias(object.Type()))
		} else if _, ok := object.Type().Underlying().(*types.Struct); ok {
			return e.name + " type struct"
		}
		return e.name + " type " + spell(object.Type().Underlying())
	case *types.Func:
		if receiver := object.Signature().Recv(); receiver != nil {
			return fmt.Sprintf("%s method of %s: %s", e.name, spell(receiver.Type()), spell(unnamed(object.Type())))
		}
		return e.name + " " + spell(unnamed(object.Type()))
	}
	if isField(e.object) {
		return e.name + " field " + spell(unnamed(e.object.Type()))
	}
	return e.name + " var " + spell(unnamed(e.object.Type()))
}

func isField(object types.Object) bool {
	variable, ok := object.(*types.Var)
	return ok && variable.IsField()
}

// unnamed drops the names of a function's parameters and results.
func unnamed(t types.Type) types.Type {
	function, ok := t.(*types.Signature)
	if !ok || function.TypeParams() != nil {
		return t
	}
	strip := func(list *types.Tuple) *types.Tuple {
		var bare []*types.Var
		for v := range list.Variables() {
			bare = append(bare, types.NewParam(token.NoPos, nil, "", unnamed(v.Type())))
		}
		return types.NewTuple(bare...)
	}
	return types.NewSignatureType(nil, nil, nil, strip(function.Params()), strip(function.Results()), function.Variadic())
}

func TestTheAPIIsAsListed(t *testing.T) {
	var now []string
	for _, e := range exports(t, compiled(t)) {
		line := e.line() + "\n"
		now = append(now, line)
		if strings.Contains(line, "internal/") {
			t.Errorf("other modules cannot name the internal type in: %s", line)
		}
	}
	slices.Sort(now)
	if *update {
		if err := os.WriteFile(apiFile, []byte(strings.Join(now, "")), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	text, err := os.ReadFile(apiFile)
	if err != nil {
		t.Fatal(err)
	}
	promised := slices.Collect(strings.Lines(strings.ReplaceAll(string(text), "\r\n", "\n")))
	for _, line := range promised {
		if !slices.Contains(now, line) {
			t.Errorf("removed or changed: this breaks users: %s", line)
		}
	}
	for _, line := range now {
		if !slices.Contains(promised, line) {
			t.Errorf("added: run make api if examples/ needs it: %s", line)
		}
	}
}

func TestExamplesUseAllThatIsExported(t *testing.T) {
	imports, positions := compiled(t), token.NewFileSet()
	info := &types.Info{Uses: map[*ast.Ident]types.Object{}}
	for _, p := range packages(t, isExample) {
		checker := types.Config{Importer: imports}
		if _, err := checker.Check(p.ImportPath, positions, parse(t, positions, p.Dir, p.GoFiles), info); err != nil {
			t.Fatal(err)
		}
	}
	used := map[types.Object]bool{}
	for _, object := range info.Uses {
		used[object] = true
	}
	for _, e := range exports(t, imports) {
		switch e.object.(type) {
		case *types.Func, *types.Var:
			if !used[e.object] && !isField(e.object) {
				t.Errorf("nothing in examples/ uses %s: move it to an internal package, or show why a program needs it", e.name)
			}
		}
	}
}

func TestEachPublicPackageIntroducesItself(t *testing.T) {
	for _, p := range packages(t, listing.isPublic) {
		if !strings.HasPrefix(p.Doc, "Package "+p.Name+" ") {
			t.Errorf("%s needs a doc comment that says where to begin and what stays compatible", p.path())
		}
		examples := doc.Examples(parse(t, token.NewFileSet(), p.Dir, p.XTestGoFiles)...)
		if !slices.ContainsFunc(examples, func(e *doc.Example) bool { return e.Output != "" }) {
			t.Errorf("%s needs an Example with an Output, in package %s_test", p.path(), p.Name)
		}
	}
}
