package process

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

// The places where installers put programs, a user's own first. One that starts with a variable
// counts only if that is set. A place may hold a space, so it ends with its line or before " $".
const (
	unixPlaces = `$NVM_BIN $VOLTA_HOME/bin $HOME/.volta/bin
		$FNM_DIR/aliases/default/bin $HOME/.local/share/fnm/aliases/default/bin $HOME/.fnm/aliases/default/bin
		$HOME/Library/Application Support/fnm/aliases/default/bin
		$MISE_DATA_DIR/shims $HOME/.local/share/mise/shims $ASDF_DATA_DIR/shims $HOME/.asdf/shims $HOME/.asdf/bin
		$PYENV_ROOT/shims $HOME/.pyenv/shims $BUN_INSTALL/bin $HOME/.bun/bin $HOME/.deno/bin
		$HOME/.local/bin $HOME/.cargo/bin $HOME/go/bin $HOME/.npm-global/bin
		$PNPM_HOME $HOME/.local/share/pnpm $HOME/Library/pnpm
		$HOME/.docker/bin $HOME/.orbstack/bin $HOME/.rd/bin $HOME/.nix-profile/bin
		/opt/homebrew/bin
		/home/linuxbrew/.linuxbrew/bin
		/usr/local/bin
		/opt/local/bin
		/snap/bin
		/Applications/Docker.app/Contents/Resources/bin`
	windowsPlaces = `$NVM_SYMLINK $LOCALAPPDATA/Volta/bin $ProgramFiles/Volta $APPDATA/fnm/aliases/default
		$LOCALAPPDATA/mise/shims $ProgramFiles/nodejs $APPDATA/npm $LOCALAPPDATA/pnpm
		$USERPROFILE/.local/bin $USERPROFILE/.cargo/bin $USERPROFILE/.bun/bin $USERPROFILE/.deno/bin
		$USERPROFILE/.pyenv/pyenv-win/shims $USERPROFILE/scoop/shims $LOCALAPPDATA/Microsoft/WinGet/Links
		$ProgramFiles/Docker/Docker/resources/bin`
)

// usualFolders returns the folders that a login shell would probably have on its PATH.
func usualFolders(env []string) []string {
	places, dirs := windowsPlaces, []string(nil)
	if runtime.GOOS != "windows" {
		places = unixPlaces
		dirs = nvmFolders(cmp.Or(getenv(env, "NVM_DIR"), filepath.Join(getenv(env, "HOME"), ".nvm")))
	}
	for place := range strings.Lines(strings.ReplaceAll(places, " $", "\n$")) {
		place = strings.TrimSpace(place)
		variable, rest, _ := strings.Cut(strings.TrimPrefix(place, "$"), "/")
		if variable == "" {
			dirs = append(dirs, place)
		} else if root := getenv(env, variable); root != "" {
			dirs = append(dirs, filepath.Join(root, rest))
		}
	}
	return dirs
}

// nvmFolders returns the folders of nvm's versions of node: the default's first, then the newest.
func nvmFolders(root string) []string {
	if !filepath.IsAbs(root) {
		return nil
	}
	versions := filepath.Join(root, "versions", "node")
	installed, _ := os.ReadDir(versions) // none without nvm
	slices.SortFunc(installed, func(a, b os.DirEntry) int { return slices.Compare(numbers(b.Name()), numbers(a.Name())) })
	prefix := "v" + strings.TrimPrefix(nvmDefault(root), "v") + "."
	var chosen, others []string
	for _, version := range installed {
		dir := filepath.Join(versions, version.Name(), "bin")
		if strings.HasPrefix(version.Name()+".", prefix) {
			chosen = append(chosen, dir)
		} else {
			others = append(others, dir)
		}
	}
	return append(chosen, others...)
}

// nvmDefault follows aliases, such as default → lts/* → lts/jod → v22.11.0.
func nvmDefault(root string) string {
	name := "default"
	for range 8 {
		target, err := os.ReadFile(filepath.Join(root, "alias", name))
		if err != nil {
			break
		}
		name = strings.TrimSpace(string(target))
	}
	return name
}

func numbers(version string) []int {
	var parts []int
	for part := range strings.SplitSeq(strings.TrimPrefix(version, "v"), ".") {
		n, _ := strconv.Atoi(part) // anything else sorts as the oldest
		parts = append(parts, n)
	}
	return parts
}
