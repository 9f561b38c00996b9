// Dist builds the release archives, and their checksums, into the folder dist.
// Run it from the root of the repository, as `make dist` does.
package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"contextweaver/internal/base/version"
)

func main() {
	number := flag.String("version", version.Number, "the version to stamp")
	flag.Parse()
	if err := release(*number, flag.Args()); err != nil {
		log.Fatal(err)
	}
}

// release builds an archive for each platform, such as linux/amd64.
func release(number string, platforms []string) error {
	if err := errors.Join(os.RemoveAll("dist"), os.Mkdir("dist", 0o755)); err != nil {
		return err
	}
	var checksums bytes.Buffer
	for _, platform := range platforms {
		system, arch, _ := strings.Cut(platform, "/")
		name, archive, err := build(number, system, arch)
		if err == nil {
			err = os.WriteFile(filepath.Join("dist", name), archive, 0o644)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", platform, err)
		}
		fmt.Fprintf(io.MultiWriter(&checksums, os.Stdout), "%x  %s\n", sha256.Sum256(archive), name)
	}
	return os.WriteFile(filepath.Join("dist", "SHA256SUMS"), checksums.Bytes(), 0o644)
}

func build(number, system, arch string) (name string, archive []byte, err error) {
	dir, err := os.MkdirTemp("", "contextweaver-dist-")
	if err != nil {
		return "", nil, err
	}
	defer os.RemoveAll(dir)
	cmd := exec.Command("go", "build", "-trimpath", "-o", dir+string(filepath.Separator),
		"-ldflags", "-s -w -X contextweaver/internal/base/version.Number="+number, "./cmd/contextweaver")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+arch)
	cmd.Stderr = os.Stderr
	err = errors.Join(
		cmd.Run(),
		copyInto(dir, "LICENSE"),
		copyInto(dir, "README.md"),
		copyInto(dir, "catalogs/README.md"),
		os.CopyFS(filepath.Join(dir, "docs"), os.DirFS("docs")),
	)
	if err != nil {
		return "", nil, err
	}
	name = strings.Join([]string{version.Name, number, system, arch}, "_")
	var packed bytes.Buffer
	if system == "windows" {
		w := zip.NewWriter(&packed)
		err = errors.Join(w.AddFS(os.DirFS(dir)), w.Close())
		return name + ".zip", packed.Bytes(), err
	}
	compressed := gzip.NewWriter(&packed)
	w := tar.NewWriter(compressed)
	err = errors.Join(w.AddFS(os.DirFS(dir)), w.Close(), compressed.Close())
	return name + ".tar.gz", packed.Bytes(), err
}

func copyInto(dir, file string) error {
	data, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	path := filepath.Join(dir, file)
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, data, 0o644))
}
