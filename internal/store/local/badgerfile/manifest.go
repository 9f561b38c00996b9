package badgerfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"maps"
	"math"
	"slices"

	"github.com/dgraph-io/badger/v4/pb"
	"google.golang.org/protobuf/proto"
)

const manifestHeader = "Bdgr\x00\x00\x00\x08"

// Manifest is the list of the tables that make up a database.
type Manifest struct {
	Tables map[uint64]bool
	End    int // of the last good record
	// LevelZero holds the tables that have been flushed and not yet compacted.
	LevelZero map[uint64]bool
}

// ReadManifest replays the records up to the first that is torn or damaged.
func ReadManifest(data []byte) (Manifest, error) {
	if !bytes.HasPrefix(data, []byte(manifestHeader)) {
		return Manifest{}, errors.New("its header is unreadable")
	}
	m := Manifest{Tables: map[uint64]bool{}, LevelZero: map[uint64]bool{}, End: len(manifestHeader)}
	for {
		rest := data[m.End:]
		if len(rest) < 8 || int64(binary.BigEndian.Uint32(rest)) > int64(len(rest)-8) {
			return m, nil
		}
		record := rest[8:][:binary.BigEndian.Uint32(rest)]
		var set pb.ManifestChangeSet
		if crc32.Checksum(record, castagnoli) != binary.BigEndian.Uint32(rest[4:]) || proto.Unmarshal(record, &set) != nil {
			return m, nil //nolint:nilerr // The caller compares End with the size.
		}
		for _, change := range set.Changes {
			if change.Op == pb.ManifestChange_CREATE {
				m.Tables[change.Id] = true
				if change.Level == 0 {
					m.LevelZero[change.Id] = true
				}
			} else {
				delete(m.LevelZero, change.Id)
				delete(m.Tables, change.Id)
			}
		}
		m.End += 8 + len(record)
	}
}

// The file DISCARD grows by units, and has a slot for each value log: its number and its garbage.
const (
	discardUnit     = 1 << 20
	discardSlotSize = 16
)

// Discard returns the file that [ReadDiscard] reads.
func Discard(garbage map[uint32]uint64) []byte {
	var data []byte
	for _, log := range slices.Sorted(maps.Keys(garbage)) {
		data = binary.BigEndian.AppendUint64(data, uint64(log))
		data = binary.BigEndian.AppendUint64(data, garbage[log])
	}
	return append(data, make([]byte, discardUnit-len(data)%discardUnit)...)
}

// ReadDiscard returns the bytes of garbage in each value log, from the file
// DISCARD. It reports false for one that would make badger panic or loop for ever.
func ReadDiscard(data []byte) (garbage map[uint32]uint64, ok bool) {
	if len(data)%discardUnit != 0 {
		return nil, false
	}
	garbage = map[uint32]uint64{}
	for ; len(data) > 0; data = data[discardSlotSize:] {
		log := binary.BigEndian.Uint64(data)
		if log == 0 {
			return garbage, true
		}
		_, repeated := garbage[uint32(log)]
		if repeated || log > math.MaxUint32 {
			break
		}
		garbage[uint32(log)] = binary.BigEndian.Uint64(data[8:])
	}
	return nil, false
}

// IsKeyRegistry reports whether data is the file KEYREGISTRY, with no keys.
func IsKeyRegistry(data []byte) bool {
	const ivSize = 16
	return len(data) > ivSize && string(data[ivSize:]) == "Hello Badger"
}
