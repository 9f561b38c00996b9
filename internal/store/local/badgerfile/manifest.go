package badgerfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"math"

	"github.com/dgraph-io/badger/v4/pb"
	"google.golang.org/protobuf/proto"
)

const manifestHeader = "Bdgr\x00\x00\x00\x08"

// Manifest is the list of the tables that make up a database.
type Manifest struct {
	Tables map[uint64]bool
	End    int // of the last good record
}

// ReadManifest replays the records up to the first that is torn or damaged.
func ReadManifest(data []byte) (Manifest, error) {
	if !bytes.HasPrefix(data, []byte(manifestHeader)) {
		return Manifest{}, errors.New("its header is unreadable")
	}
	m := Manifest{Tables: map[uint64]bool{}, End: len(manifestHeader)}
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
			} else {
				delete(m.Tables, change.Id)
			}
		}
		m.End += 8 + len(record)
	}
}

// ReadDiscard returns the bytes of garbage in each value log, from the file
// DISCARD. It reports false for one that would make badger panic or loop for ever.
func ReadDiscard(data []byte) (garbage map[uint32]uint64, ok bool) {
	const unit, slotSize = 1 << 20, 16
	if len(data)%unit != 0 {
		return nil, false
	}
	garbage = map[uint32]uint64{}
	for ; len(data) > 0; data = data[slotSize:] {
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
