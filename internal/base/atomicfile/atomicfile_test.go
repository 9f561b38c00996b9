package atomicfile

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
)

func TestAFailureLeavesTheOldContentAndNoDraft(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "file")
	if err := Write(path, OwnerOnly, []byte("old")); err != nil {
		t.Fatal(err)
	}
	err := Fill(path, OwnerOnly, func(w io.Writer) error {
		_, _ = io.WriteString(w, "half")
		return io.ErrUnexpectedEOF
	})
	data, _ := os.ReadFile(path)
	if files, _ := os.ReadDir(dir); !errors.Is(err, io.ErrUnexpectedEOF) || string(data) != "old" || len(files) != 1 {
		t.Errorf("got %v, %q and the files %v", err, data, files)
	}
}
