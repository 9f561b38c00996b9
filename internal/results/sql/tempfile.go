package sql

import (
	"io"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/util/vfsutil"
	"github.com/ncruces/go-sqlite3/vfs"
)

const chunkBytes = 64 << 10

// tempFS is the only file system that SQLite gets: nameless files in memory.
// SQLite sorts large tables faster through a file than with temp_store=memory.
type tempFS struct{}

// Open makes a temporary file, and refuses any other.
func (tempFS) Open(name string, flags vfs.OpenFlag) (vfs.File, vfs.OpenFlag, error) {
	if name != "" {
		return nil, flags, sqlite3.CANTOPEN
	}
	return &tempFile{File: &vfsutil.SliceFile{}}, flags, nil
}

// Delete finds nothing, since no file has a name.
func (tempFS) Delete(string, bool) error { return sqlite3.IOERR_DELETE_NOENT }

// Access finds nothing, since no file has a name.
func (tempFS) Access(string, vfs.AccessFlag) (bool, error) { return false, nil }

// FullPathname returns name as it is.
func (tempFS) FullPathname(name string) (string, error) { return name, nil }

// A tempFile grows by chunks. One slice would need several times its size to grow in.
type tempFile struct {
	vfs.File // for locks and the like, which do nothing

	chunks []*[chunkBytes]byte
	size   int64
}

// ReadAt is that of [io.ReaderAt].
func (f *tempFile) ReadAt(p []byte, offset int64) (n int, err error) {
	for n < len(p) {
		at := offset + int64(n)
		if at >= f.size {
			return n, io.EOF
		}
		end := min(chunkBytes, f.size-at/chunkBytes*chunkBytes)
		n += copy(p[n:], f.chunks[at/chunkBytes][at%chunkBytes:end])
	}
	return n, nil
}

// WriteAt is that of [io.WriterAt].
func (f *tempFile) WriteAt(p []byte, offset int64) (n int, err error) {
	f.size = max(f.size, offset+int64(len(p)))
	for int64(len(f.chunks))*chunkBytes < f.size {
		f.chunks = append(f.chunks, new([chunkBytes]byte))
	}
	for n < len(p) {
		at := offset + int64(n)
		n += copy(f.chunks[at/chunkBytes][at%chunkBytes:], p[n:])
	}
	return n, nil
}

// Truncate shortens the file, and keeps its chunks for the next write.
func (f *tempFile) Truncate(size int64) error {
	f.size = min(f.size, size)
	return nil
}

// Size returns the length of the file.
func (f *tempFile) Size() (int64, error) { return f.size, nil }
