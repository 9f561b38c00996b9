package hub

import (
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"contextweaver/internal/base/atomicfile"
)

// A file is one of a model's, as the hub describes it.
type file struct {
	Name string `json:"name"`
	Size int64  `json:"size"`
	// Hash is the SHA-256 of a large file, and Git's id of a small one.
	Hash string `json:"hash"`
}

// copy copies the file's content, and fails if that was something else.
func (f file) copy(to io.Writer, from io.Reader) error {
	sum := sha256.New()
	if len(f.Hash) == 2*sha1.Size {
		sum = sha1.New()
		fmt.Fprintf(sum, "blob %d\x00", f.Size)
	}
	if _, err := io.Copy(io.MultiWriter(to, sum), io.LimitReader(from, f.Size+1)); err != nil {
		return fmt.Errorf("%s: %w", f.Name, err)
	}
	if hex.EncodeToString(sum.Sum(nil)) != f.Hash {
		return fmt.Errorf("%s does not match its hash", f.Name)
	}
	return nil
}

// save writes the file into a folder, durably.
func (f file) save(dir string, from io.Reader) error {
	path := filepath.Join(dir, f.Name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return atomicfile.Fill(path, 0o644, func(to io.Writer) error { return f.copy(to, from) })
}

func (f file) checkSize(path string) error {
	info, err := os.Stat(path)
	if err == nil && info.Size() != f.Size {
		return fmt.Errorf("%s has %d bytes, not %d", f.Name, info.Size(), f.Size)
	}
	return err
}

func (f file) checkHash(path string) error {
	content, err := os.Open(path)
	if err != nil {
		return err
	}
	defer content.Close()
	return f.copy(io.Discard, content)
}
