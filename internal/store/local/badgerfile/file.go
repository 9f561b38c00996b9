// Package badgerfile reads the files of a badger v4 database that has neither
// compression nor encryption, and trusts no byte of them. Badger's own readers
// cannot be used to check or salvage a file: on damage they panic, end the
// process, or stop early without an error.
//
// Start with [ReadManifest], [CheckTable] and [CheckLog].
package badgerfile

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math"
	"os"
	"runtime/debug"

	"github.com/dgraph-io/ristretto/v2/z"
)

// The bits of an entry's meta byte.
const (
	bitDelete  = 1 << 0
	bitPointer = 1 << 1
	bitTxn     = 1 << 6
	bitCommit  = 1 << 7
)

const versionSize = 8 // at the end of each key

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Entry is one version of a key. Its slices may point into the file.
type Entry struct {
	Key       []byte
	Version   uint64
	Value     []byte // see [Entry.Pointer]
	ExpiresAt uint64 // in Unix seconds; zero for never
	meta      byte
}

func (e *Entry) setKey(versioned []byte) {
	split := len(versioned) - versionSize
	e.Key = versioned[:split]
	e.Version = math.MaxUint64 - binary.BigEndian.Uint64(versioned[split:])
}

// Deleted reports whether the entry records a deletion.
func (e Entry) Deleted() bool { return e.meta&bitDelete != 0 }

// Pointer returns where the value is, if it is in a value log and not in Value.
func (e Entry) Pointer() (p Pointer, ok bool) {
	if e.meta&bitPointer == 0 || len(e.Value) != 12 {
		return Pointer{}, false
	}
	order := binary.NativeEndian
	return Pointer{Log: order.Uint32(e.Value), Len: order.Uint32(e.Value[4:]), Offset: order.Uint32(e.Value[8:])}, true
}

// Pointer locates a record in a value log.
type Pointer struct{ Log, Len, Offset uint32 }

// Summary holds the greatest version and pointer among some entries.
type Summary struct {
	Version uint64
	Pointer Pointer
}

// Merge extends s to the entries of other.
func (s *Summary) Merge(other Summary) {
	s.Version = max(s.Version, other.Version)
	if cmp.Or(cmp.Compare(other.Pointer.Log, s.Pointer.Log), cmp.Compare(other.Pointer.Offset, s.Pointer.Offset)) > 0 {
		s.Pointer = other.Pointer
	}
}

// Map maps a file for reading. Read it under [Guard].
func Map(path string) (data []byte, unmap func(), err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || info.Size() == 0 {
		return nil, func() {}, err
	}
	data, err = z.Mmap(file, false, info.Size())
	if err != nil {
		return nil, nil, &os.PathError{Op: "map", Path: path, Err: err}
	}
	return data, func() { _ = z.Munmap(data) }, nil
}

// Guard turns a panic in read into an error. That includes the fault of touching
// a mapped page that was cut off or lies on a bad sector.
func Guard(read func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = &FaultError{cause}
		}
	}()
	return read()
}

// FaultError is a panic that [Guard] caught.
type FaultError struct{ cause any }

func (e *FaultError) Error() string { return fmt.Sprintf("reading failed: %.200v", e.cause) }
