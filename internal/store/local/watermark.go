package local

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
)

// watermarkFile holds a version that is known to be on disk, and its checksum. It
// is how a write-ahead log that lost its end is told from one that was never
// longer. It may lag or be absent, so a release that ignores it does no harm.
const watermarkFile = "SYNCED"

var errWritesLost = errors.New("its latest writes are missing")

type watermark struct {
	committed atomic.Uint64 // the version of the latest write

	mu    sync.Mutex
	file  *os.File // held open, since the path may come to be another store's
	saved uint64
}

func (w *watermark) open(dir string) (err error) {
	w.file, err = os.OpenFile(filepath.Join(dir, watermarkFile), os.O_WRONLY|os.O_CREATE, 0o600)
	return err
}

// raise records that version is on disk. A failure only leaves the mark lagging.
func (w *watermark) raise(version uint64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if version <= w.saved {
		return
	}
	w.saved = version
	data := binary.BigEndian.AppendUint64(nil, version)
	_, _ = w.file.WriteAt(binary.BigEndian.AppendUint32(data, crc32.ChecksumIEEE(data)), 0)
}

func (w *watermark) close() { _ = w.file.Close() }

// readWatermark returns zero if there is no readable mark.
func readWatermark(dir string) uint64 {
	data, _ := os.ReadFile(filepath.Join(dir, watermarkFile))
	if len(data) != 8+crc32.Size || crc32.ChecksumIEEE(data[:8]) != binary.BigEndian.Uint32(data[8:]) {
		return 0
	}
	return binary.BigEndian.Uint64(data)
}
