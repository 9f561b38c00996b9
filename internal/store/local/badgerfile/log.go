package badgerfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"iter"
)

// A value log and a memtable's write-ahead log have one layout: a header, then
// records of meta, user meta, three varints, key, value and checksum.
const (
	// LogHeaderSize zeros make an empty log.
	LogHeaderSize = 20
	// RecordHeaderSize zeros in place of a record end a log.
	RecordHeaderSize = 22

	maxKeySize = 2 << 10 // above any key of the store
)

// Record is an entry of a log, and the bytes that it takes.
type Record struct {
	Entry
	Start, End int
}

// CheckLogHeader fails for a log that badger would take for an encrypted one.
func CheckLogHeader(data []byte) error {
	if len(data) >= LogHeaderSize && binary.BigEndian.Uint64(data) != 0 {
		return errors.New("its header is unreadable")
	}
	return nil
}

// RecordAt returns the record that starts at an offset, if it is intact.
func RecordAt(data []byte, start int) (Record, bool) {
	// The store sets no user meta, which rules out most offsets cheaply.
	if start < 0 || start+2 > len(data) || data[start+1] != 0 {
		return Record{}, false
	}
	at := start + 2
	var fields [3]uint64
	for i := range fields {
		value, size := binary.Uvarint(data[at:])
		if size <= 0 {
			return Record{}, false
		}
		fields[i] = value
		at += size
	}
	keySize, valueSize, left := fields[0], fields[1], uint64(len(data)-at)
	if keySize <= versionSize || keySize > maxKeySize || valueSize > left || keySize+valueSize+crc32.Size > left {
		return Record{}, false
	}
	valueAt := at + int(keySize)
	sumAt := valueAt + int(valueSize)
	if crc32.Checksum(data[start:sumAt], castagnoli) != binary.BigEndian.Uint32(data[sumAt:]) {
		return Record{}, false
	}
	entry := Entry{Value: data[valueAt:sumAt], ExpiresAt: fields[2], meta: data[start]}
	entry.setKey(data[at:valueAt])
	return Record{Entry: entry, Start: start, End: sumAt + crc32.Size}, true
}

// IntactEnd returns the offset at which badger stops reading a log.
func IntactEnd(data []byte) int {
	end := LogHeaderSize
	for {
		record, ok := RecordAt(data, end)
		if !ok {
			return end
		}
		end = record.End
	}
}

// Records yields every intact record from an offset on, also those behind damage.
func Records(data []byte, from int) iter.Seq[Record] {
	return func(yield func(Record) bool) {
		for at, end := from, usedSize(data); at < end; {
			record, ok := RecordAt(data, at)
			if !ok {
				at++
				continue
			}
			if !yield(record) {
				return
			}
			at = record.End
		}
	}
}

// usedSize leaves out the zeros with which a log is allocated.
func usedSize(data []byte) int {
	var zeros [4096]byte
	for bytes.HasSuffix(data, zeros[:]) {
		data = data[:len(data)-len(zeros)]
	}
	return len(bytes.TrimRight(data, "\x00"))
}

// ReadWAL gives visit the committed entries of a write-ahead log, also those
// behind damage. It fails if any may be lost. A last transaction that is torn, as
// by a kill, was never acknowledged and is no loss.
func ReadWAL(data []byte, visit func(Entry)) error {
	damage := CheckLogHeader(data)
	var pending []Entry
	end := LogHeaderSize
	for record := range Records(data, end) {
		if record.Start != end && damage == nil {
			damage = fmt.Errorf("bytes %d to %d are unreadable", end, record.Start)
		}
		end = record.End
		if record.meta&bitCommit == 0 {
			pending = append(pending, record.Entry)
		}
		if record.meta&bitTxn == 0 {
			for _, entry := range pending {
				visit(entry)
			}
			pending = pending[:0]
		}
	}
	// A log is allocated in whole megabytes, and only ever trimmed to a commit.
	trimmed := len(data)%(1<<20) != 0
	unfinished := len(pending) > 0 || usedSize(data) > end || len(data) < end
	if damage == nil && trimmed && unfinished {
		return fmt.Errorf("it is cut off at byte %d", len(data))
	}
	return damage
}

// CheckLog summarizes a write-ahead log, and fails as [ReadWAL] does.
func CheckLog(data []byte) (Summary, error) {
	var summary Summary
	err := ReadWAL(data, func(e Entry) {
		pointer, _ := e.Pointer()
		summary.Merge(Summary{e.Version, pointer})
	})
	return summary, err
}
