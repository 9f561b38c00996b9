package local

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"runtime"
	"time"

	"github.com/gofrs/flock"

	"contextweaver/internal/base/wait"
	"contextweaver/internal/store"
)

// To open and close badger takes a dozen syncs and a check of every table, which is too much
// for a command that only records one event. So while the store has no owner, a deferrable
// batch is appended to the journal. The next owner applies the journal before it answers anyone.
//
// A line of it is a checksum and a journalEntry.
const (
	journalFile   = "journal"
	journalFormat = 1
	// maxJournalBytes bounds the next owner's wait. It is about 200 events.
	maxJournalBytes = 256 << 10
)

type journalEntry struct {
	Format int         `json:"format"`
	Ops    []journalOp `json:"ops"`
}

// journalOp is a [store.Op] whose key need not be UTF-8.
type journalOp struct {
	Kind    store.OpKind  `json:"kind"`
	Key     []byte        `json:"key"`
	Value   []byte        `json:"value,omitempty"`
	Version store.Version `json:"version,omitempty"`
}

// tryJournal reports whether b is safe in the journal. If not, it is for the owner to commit, or
// to say what is wrong with the store.
func (s *shared) tryJournal(b store.Batch) bool {
	s.mu.Lock()
	isUnused := s.role == nil && s.connecting == nil && s.outage == nil && s.life.Err() == nil
	s.mu.Unlock()
	if !isUnused || !exists(s.folder.path(formatFile)) {
		return false
	}
	if _, err := s.folder.checkFormat(); err != nil {
		return false
	}
	if free, err := s.opts.freeBytes(string(s.folder)); err != nil || free < writeReserve {
		return false
	}
	line := journalLine(b)
	lock := flock.New(s.folder.path(lockFile), flock.SetPermissions(0o600))
	if !s.lockUnlessOwned(lock) {
		return false
	}
	defer lock.Close()
	return s.folder.appendJournal(line, lock) == nil
}

// lockUnlessOwned takes the store's lock, and waits briefly for others who are appending.
func (s *shared) lockUnlessOwned(lock *flock.Flock) bool {
	for deadline := time.Now().Add(outageWait); time.Now().Before(deadline); {
		locked, err := lock.TryLock()
		if locked || err != nil {
			return locked
		}
		if exists(s.folder.socket()) || !wait.For(s.life, time.Millisecond) {
			return false
		}
	}
	return false
}

// appendJournal releases the lock before it waits for the disk.
func (f folder) appendJournal(line []byte, lock *flock.Flock) error {
	file, err := os.OpenFile(f.path(journalFile), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if info.Size()+int64(len(line)) > maxJournalBytes {
		return errors.New("the journal is full")
	}
	if _, err := file.Write(line); err != nil {
		return err
	}
	_ = lock.Unlock() // The caller closes it too.
	if info.Size() == 0 && runtime.GOOS != "windows" {
		err = syncFile(string(f)) // The file may be new.
	}
	return errors.Join(err, file.Sync())
}

// journalLine starts with a line break, which parts it from one that was cut short.
func journalLine(b store.Batch) []byte {
	entry := journalEntry{Format: journalFormat}
	for _, op := range b.Ops {
		entry.Ops = append(entry.Ops, journalOp{op.Kind, []byte(op.Key), op.Value, op.Version})
	}
	data, _ := json.Marshal(entry) // It has only numbers and bytes.
	return fmt.Appendf(nil, "\n%s %s\n", checksum(data), data)
}

func checksum(data []byte) string { return fmt.Sprintf("%08x", crc32.ChecksumIEEE(data)) }

// parseJournal returns the batches of the lines that are whole, and whether all are.
// It fails only for a newer format.
func parseJournal(data []byte) (batches []store.Batch, intact bool, err error) {
	intact = true
	for line := range bytes.FieldsFuncSeq(data, func(r rune) bool { return r == '\n' }) {
		var entry journalEntry
		sum, body, _ := bytes.Cut(line, []byte(" "))
		if string(sum) != checksum(body) {
			intact = false
			continue
		}
		decodeErr := json.Unmarshal(body, &entry)
		if err := store.RefuseNewer("the store's journal", entry.Format, journalFormat); err != nil {
			return nil, false, err
		}
		var b store.Batch
		for _, op := range entry.Ops {
			b.Ops = append(b.Ops, store.Op{Kind: op.Kind, Key: string(op.Key), Value: op.Value, Version: op.Version})
		}
		if decodeErr != nil || b.Validate() != nil {
			intact = false
			continue
		}
		batches = append(batches, b)
	}
	return batches, intact, nil
}

// openWithJournal opens the database, applies the journal and empties it. The caller
// holds the lock. If it is interrupted, the next owner applies the same batches again.
func (f folder) openWithJournal(opts Options) (*database, error) {
	path := f.path(journalFile)
	data, err := os.ReadFile(path)
	if ignoreMissing(err) != nil {
		return nil, err
	}
	batches, intact, err := parseJournal(data)
	if err != nil {
		return nil, err
	}
	d, err := openDatabase(f.path(dataFolder), opts.freeBytes, opts.Logger)
	if err != nil || len(data) == 0 {
		return d, err
	}
	err = d.applyDurably(batches)
	if err == nil && !intact {
		err = d.copyAside(path, "a journal with an unreadable line")
	}
	if err == nil {
		err = os.Truncate(path, 0)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("apply %s: %w", path, err), d.close())
	}
	return d, nil
}

func (d *database) applyDurably(batches []store.Batch) error {
	for _, b := range batches {
		b.Upkeep = true // It was accepted when the disk had room.
		_, err := d.do(request{Verb: opCommit, Batch: b})
		if err != nil && !errors.Is(err, store.ErrConflict) {
			return err
		}
	}
	return d.syncLogs()
}
