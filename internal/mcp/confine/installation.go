package confine

import (
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

const (
	// prefixMarks show that the folder above a bin is an installation of Python, conda or Node.js.
	prefixMarks = `pyvenv.cfg conda-meta lib/python3*/os.py lib/node_modules include/node`
	// prefixParts are granted of it, and not the whole: a virtual environment may share its folder with a project.
	prefixParts = `bin lib lib64 libexec share ssl pyvenv.cfg`
	// managerMarks show that the folder above shims belongs to a version manager, such as pyenv or asdf.
	managerMarks = `versions installs`
	managerParts = `bin lib libexec shims plugins pyenv.d versions installs version`

	// maxPrograms bounds a chain of links and interpreters.
	maxPrograms = 64
	// maxHeadBytes is how much is read of a script or a pyvenv.cfg.
	maxHeadBytes = 4 << 10
)

// installation returns the files and folders that a command's program is made of. A program
// that is in no known kind of installation, such as one in ~/bin, gets only its own file.
func installation(cmd *exec.Cmd, shared []string) []string {
	f := &finder{searchPath: filepath.SplitList(getenv(cmd.Env, "PATH")), shared: shared}
	f.addProgram(cmd.Path)
	return slices.DeleteFunc(f.paths, func(path string) bool { return holdsAny(resolve(path), shared) })
}

type finder struct {
	searchPath []string
	shared     []string // see sharedFolders
	programs   []string // those that were visited
	paths      []string
}

// addProgram adds a program, the installation around it, and whatever it links to or is run by.
func (f *finder) addProgram(path string) {
	dir := resolve(filepath.Dir(path))
	path = filepath.Join(dir, filepath.Base(path))
	if !isProgram(path) || slices.Contains(f.programs, path) || len(f.programs) == maxPrograms {
		return
	}
	f.programs = append(f.programs, path)
	f.addSurroundings(dir)
	if target, err := os.Readlink(path); err == nil {
		if !filepath.IsAbs(target) {
			target = filepath.Join(dir, target)
		}
		f.addProgram(target)
		return
	}
	f.paths = append(f.paths, path)
	f.addInterpreter(path)
	if filepath.Base(path) == "uvx" { // it only starts the uv beside it
		f.addProgram(filepath.Join(dir, "uv"))
	}
}

// addSurroundings adds the installation that a folder of programs is part of.
func (f *finder) addSurroundings(dir string) {
	if project, _, found := strings.Cut(dir+"/", "/node_modules/"); found {
		f.paths = append(f.paths, project+"/node_modules")
	}
	root := filepath.Dir(dir)
	switch filepath.Base(dir) {
	case "bin":
		f.addParts(root, prefixMarks, prefixParts)
		f.addBasePython(root)
	case "shims":
		f.addParts(root, managerMarks, managerParts)
	}
}

// addParts adds some parts of root, if it has one of the marks and is no shared folder.
func (f *finder) addParts(root, marks, parts string) {
	if holdsAny(root, f.shared) || !hasAny(root, marks) {
		return
	}
	for part := range strings.FieldsSeq(parts) {
		// A link could lead anywhere.
		if path := filepath.Join(root, part); holds(root, resolve(path)) {
			f.paths = append(f.paths, path)
		}
	}
}

// addBasePython adds the Python from which a virtual environment was made.
func (f *finder) addBasePython(venv string) {
	for line := range strings.Lines(head(filepath.Join(venv, "pyvenv.cfg"))) {
		if key, home, _ := strings.Cut(line, "="); strings.TrimSpace(key) == "home" {
			f.addProgram(filepath.Join(venv, "bin", "python"))
			f.addProgram(filepath.Join(strings.TrimSpace(home), "python3"))
		}
	}
}

// addInterpreter adds the program on a script's first line, and the one that env would find there.
func (f *finder) addInterpreter(script string) {
	line, _, _ := strings.Cut(head(script), "\n")
	line, isScript := strings.CutPrefix(line, "#!")
	words := strings.Fields(line)
	if !isScript || len(words) == 0 {
		return
	}
	f.addProgram(words[0])
	if filepath.Base(words[0]) != "env" {
		return
	}
	for _, word := range words[1:] {
		if !strings.HasPrefix(word, "-") && !strings.Contains(word, "=") {
			f.addProgram(f.lookUp(word))
			return
		}
	}
}

func (f *finder) lookUp(name string) string {
	for _, dir := range f.searchPath {
		if path := filepath.Join(dir, name); !filepath.IsAbs(name) && isProgram(path) {
			return path
		}
	}
	return name
}

func isProgram(path string) bool {
	info, err := os.Stat(path)
	return err == nil && filepath.IsAbs(path) && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}

func hasAny(root, patterns string) bool {
	for pattern := range strings.FieldsSeq(patterns) {
		if found, _ := fs.Glob(os.DirFS(root), pattern); len(found) > 0 {
			return true
		}
	}
	return false
}

// head returns the start of a regular file, or "".
func head(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	data, _ := io.ReadAll(io.LimitReader(file, maxHeadBytes))
	return string(data)
}
