package confine

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
)

// A grant opens a file, or a folder with all beneath it. Its path has no links.
type grant struct {
	path   string
	access access
}

type access int

const (
	read    access = iota // and run
	write                 // and read, create, remove and connect
	device                // read and write what exists
	connect               // to Unix sockets
)

const (
	// Landlock itself closes the environment, memory and open files of other processes in /proc.
	systemPaths = `/usr /bin /sbin /lib /lib32 /lib64 /etc /etc/resolv.conf /run/systemd/resolve /nix/store /proc
		/sys/devices/system/cpu /sys/devices/system/node /sys/fs/cgroup /sys/kernel/mm/transparent_hugepage`
	devices   = `/dev/null /dev/zero /dev/full /dev/random /dev/urandom`
	resolvers = `/run/systemd/resolve /run/nscd`
	// rootSecrets are kept from other users by their modes.
	rootSecrets = `/etc/shadow /etc/shadow- /etc/gshadow /etc/gshadow- /etc/ssh /etc/ssl/private`
)

// listedGrants returns the grants that the config asks for.
func (p *Policy) listedGrants() ([]grant, error) {
	var grants []grant
	for _, list := range []struct {
		key    string
		paths  []string
		access access
	}{{"read", p.Read, read}, {"write", p.Write, write}} {
		for _, path := range list.paths {
			if err := p.check(path); err != nil {
				return nil, fmt.Errorf("sandbox.%s lists %q, which %w", list.key, path, err)
			}
			grants = append(grants, grant{resolve(path), list.access})
		}
	}
	return grants, nil
}

// check returns why a path cannot be listed, worded to follow "which".
func (p *Policy) check(path string) error {
	if _, err := os.Stat(path); err != nil {
		return fmt.Errorf("cannot be found (%w); create it, or take it off the list", err)
	}
	target := resolve(path)
	for _, private := range p.Private {
		// If it is a link, then both the link and its target are private.
		link := filepath.Join(resolve(filepath.Dir(private)), filepath.Base(private))
		if holds(target, link) || holds(target, resolve(private)) || holds(resolve(private), target) {
			return fmt.Errorf("would open the gateway's own %q; list narrower folders, or move that", private)
		}
	}
	// A server could otherwise choose, for its next start, what the path stands for.
	writable := resolveAll(p.Write)
	for step := path; step != filepath.Dir(step); step = filepath.Dir(step) {
		if _, err := os.Readlink(step); err == nil && anyHolds(writable, resolve(filepath.Dir(step))) {
			return fmt.Errorf("leads through the link %q, which the server could change; list its target instead", step)
		}
	}
	return nil
}

// impliedGrants returns what any program needs in order to run. None of it holds a private or a shared folder.
func (p *Policy) impliedGrants(cmd *exec.Cmd) (grants []grant) {
	shared := sharedFolders(cmd.Env)
	hidden := slices.Concat(shared, resolveAll(p.Private))
	if os.Geteuid() == 0 {
		hidden = append(hidden, resolveAll(strings.Fields(rootSecrets))...)
	}
	for _, path := range resolveAll(slices.Concat(strings.Fields(systemPaths), installation(cmd, shared))) {
		for _, part := range without(path, hidden) {
			grants = append(grants, grant{part, read})
		}
	}
	for path := range strings.FieldsSeq(devices) {
		grants = append(grants, grant{path, device})
	}
	if !p.Offline {
		for _, path := range resolveAll(strings.Fields(resolvers)) {
			grants = append(grants, grant{path, connect})
		}
	}
	return grants
}

// sharedFolders returns the folders in which many programs keep their files, and so are no program's own.
func sharedFolders(env []string) []string {
	homes := []string{os.Getenv("HOME"), getenv(env, "HOME")}
	if account, err := user.Current(); err == nil {
		homes = append(homes, account.HomeDir)
	}
	shared := []string{"/tmp", "/var/tmp", os.TempDir()}
	for _, home := range homes {
		// Some system accounts have a home such as /bin or /usr/sbin.
		if filepath.IsAbs(home) && filepath.Base(home) != "bin" && filepath.Base(home) != "sbin" {
			shared = append(shared, home)
			for _, name := range []string{".local/share", ".config", ".cache"} {
				shared = append(shared, filepath.Join(home, name))
			}
		}
	}
	return resolveAll(shared)
}

// without returns paths that together cover path, less the hidden ones beneath it.
// Landlock can only allow, so a folder with an exception is granted entry by entry.
func without(path string, hidden []string) (parts []string) {
	if slices.Contains(hidden, path) {
		return nil
	}
	if !holdsAny(path, hidden) {
		return []string{path}
	}
	entries, _ := os.ReadDir(path) // what cannot be listed stays closed
	for _, entry := range entries {
		if entry.Type()&fs.ModeSymlink == 0 {
			parts = append(parts, without(filepath.Join(path, entry.Name()), hidden)...)
		}
	}
	return parts
}

// resolve returns a path without its links, as far as it exists.
func resolve(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	parent := filepath.Dir(path)
	if parent == path {
		return path
	}
	return filepath.Join(resolve(parent), filepath.Base(path))
}

// resolveAll resolves those of the paths that are absolute.
func resolveAll(paths []string) (resolved []string) {
	for _, path := range paths {
		if filepath.IsAbs(path) {
			resolved = append(resolved, resolve(path))
		}
	}
	return resolved
}

// holds reports whether path is folder, or lies beneath it.
func holds(folder, path string) bool {
	inner, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(inner)
}

func holdsAny(folder string, paths []string) bool {
	return slices.ContainsFunc(paths, func(path string) bool { return holds(folder, path) })
}

func anyHolds(folders []string, path string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return holds(folder, path) })
}
