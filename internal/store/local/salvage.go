package local

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"contextweaver/internal/store"
	"contextweaver/internal/store/local/badgerfile"
)

// entries are sorted by key, and for one key from the newest version down.
type entries = iter.Seq[badgerfile.Entry]

func compareEntries(a, b badgerfile.Entry) int {
	return cmp.Or(bytes.Compare(a.Key, b.Key), cmp.Compare(b.Version, a.Version))
}

// salvage reads what is left of a database, without badger and without changing it.
type salvage struct {
	dir       string
	sources   []entries
	valueLogs map[uint32][]byte
	unmaps    []func()

	report     Report
	lostValues map[uint32]int // by value log
	keysLost   bool
}

func openSalvage(dir string) (*salvage, error) {
	files, err := list(dir)
	if err != nil {
		return nil, err
	}
	s := &salvage{dir: dir, valueLogs: map[uint32][]byte{}, lostValues: map[uint32]int{}}
	// Leftovers can hold keys that were deleted since, so they count only where the
	// manifest cannot be trusted to tell.
	found, err := (&inspector{dir: dir, tables: map[uint64]checkedTable{}}).inspect()
	if errors.Is(err, errWritesLost) {
		s.note("The latest writes are missing: a log or table that held them is gone or has lost its end.")
		s.keysLost = true
	}
	if errors.Is(err, store.ErrDamaged) {
		s.checkManifest(files[tableExt])
		err = nil
	}
	for _, id := range files[tableExt] {
		if !slices.Contains(found.leftovers, id) {
			err = errors.Join(err, s.add(tablePath(dir, id), s.addTable))
		}
	}
	for _, id := range files[walExt] {
		err = errors.Join(err, s.add(walPath(dir, id), s.addWAL))
	}
	for _, id := range files[valueLogExt] {
		err = errors.Join(err, s.add(valueLogPath(dir, id), func(_ string, data []byte) { s.valueLogs[uint32(id)] = data }))
	}
	if err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (s *salvage) close() {
	for _, unmap := range s.unmaps {
		unmap()
	}
}

func (s *salvage) note(format string, args ...any) {
	s.report.Notes = append(s.report.Notes, fmt.Sprintf(format, args...))
}

// checkManifest notes where the manifest and the tables that are there disagree.
func (s *salvage) checkManifest(present []uint64) {
	var manifest badgerfile.Manifest
	err := readFile(manifestPath(s.dir), func(data []byte) (err error) {
		manifest, err = badgerfile.ReadManifest(data)
		return err
	})
	unlisted := slices.ContainsFunc(present, func(id uint64) bool { return !manifest.Tables[id] })
	if err != nil || unlisted {
		s.note("MANIFEST is unreadable or out of date, so every table in the folder was read.")
	}
	for _, id := range slices.Sorted(maps.Keys(manifest.Tables)) {
		if slices.Contains(present, id) {
			continue
		}
		name := filepath.Base(tablePath(s.dir, id))
		if unlisted {
			s.note("The table %s is missing; its items may have moved to a later one.", name)
		} else {
			s.note("The table %s is missing, with an unknown number of items.", name)
			s.keysLost = true
		}
	}
}

func (s *salvage) add(path string, use func(name string, data []byte)) error {
	data, unmap, err := badgerfile.Map(path)
	if err != nil {
		return err
	}
	s.unmaps = append(s.unmaps, unmap)
	use(filepath.Base(path), data)
	return nil
}

func (s *salvage) addTable(name string, data []byte) {
	var index badgerfile.Index
	err := badgerfile.Guard(func() (err error) {
		index, err = badgerfile.ReadIndex(data)
		return err
	})
	if err != nil {
		index.Blocks = badgerfile.FindBlocks(data)
		s.note("The table %s has lost its index. %d blocks of it were found; any others are lost.", name, len(index.Blocks))
		s.keysLost = true
	}
	s.sources = append(s.sources, func(yield func(badgerfile.Entry) bool) {
		lost := index.Entries
		for _, block := range index.Blocks {
			for _, entry := range block.Entries() {
				lost--
				if !yield(entry) {
					return
				}
			}
		}
		if lost > 0 {
			s.note("The table %s has lost %d of its %d entries.", name, lost, index.Entries)
			s.report.Lost += lost
			s.keysLost = true
		}
	})
}

func (s *salvage) addWAL(name string, data []byte) {
	if len(data) == 0 {
		return
	}
	var logged []badgerfile.Entry
	err := badgerfile.Guard(func() error {
		return badgerfile.ReadWAL(data, func(e badgerfile.Entry) { logged = append(logged, e) })
	})
	if err != nil {
		s.note("The log %s may have lost recent writes: %v.", name, err)
		s.keysLost = true
	}
	slices.SortFunc(logged, compareEntries)
	s.sources = append(s.sources, slices.Values(logged))
}

// copyTo writes the newest version of each key that is neither deleted nor lost.
func (s *salvage) copyTo(ctx context.Context, fresh *database) error {
	var batch store.Batch
	size := 0
	flush := func() error {
		_, err := fresh.do(request{Verb: opCommit, Batch: batch})
		batch, size = store.Batch{}, 0
		return cmp.Or(ctx.Err(), err)
	}
	now := uint64(time.Now().Unix())
	for copies := range newest(merge(s.sources)) {
		entry := copies[0]
		key, isData := bytes.CutPrefix(entry.Key, []byte(dataSpace))
		expired := entry.ExpiresAt != 0 && entry.ExpiresAt <= now
		if !isData || entry.Deleted() || expired {
			continue
		}
		value, ok := s.value(copies)
		if !ok {
			continue
		}
		batch.Put(string(key), value)
		s.report.Kept++
		size += len(value)
		if len(batch.Ops) == store.MaxBatchOps || size >= burstBytes {
			if err := flush(); err != nil {
				return err
			}
		}
	}
	for _, log := range slices.Sorted(maps.Keys(s.lostValues)) {
		s.note("The value log %s has lost the values of %d items.", filepath.Base(valueLogPath(s.dir, uint64(log))), s.lostValues[log])
	}
	if s.keysLost {
		s.note("Where the latest change to an item was lost, an earlier version of it may be back.")
	}
	return flush()
}

// value returns the first readable value among the copies of one version, or
// counts it as lost. Collecting a value log leaves copies that point elsewhere.
func (s *salvage) value(copies []badgerfile.Entry) ([]byte, bool) {
	var lastLog uint32
	for _, entry := range copies {
		pointer, inLog := entry.Pointer()
		if !inLog {
			return entry.Value, true
		}
		var record badgerfile.Record
		var intact bool
		_ = badgerfile.Guard(func() error {
			record, intact = badgerfile.RecordAt(s.valueLogs[pointer.Log], int(pointer.Offset))
			return nil
		})
		if intact && compareEntries(record.Entry, entry) == 0 {
			return record.Value, true
		}
		lastLog = max(lastLog, pointer.Log)
	}
	s.report.Lost++
	s.lostValues[lastLog]++
	return nil, false
}

// newest yields, for each key, all copies of its newest version.
func newest(all entries) iter.Seq[[]badgerfile.Entry] {
	return func(yield func([]badgerfile.Entry) bool) {
		var copies []badgerfile.Entry
		for entry := range all {
			if len(copies) > 0 && !bytes.Equal(entry.Key, copies[0].Key) {
				if !yield(copies) {
					return
				}
				copies = copies[:0]
			}
			if len(copies) == 0 || entry.Version == copies[0].Version {
				copies = append(copies, entry)
			}
		}
		if len(copies) > 0 {
			yield(copies)
		}
	}
}

func merge(sources []entries) entries {
	switch len(sources) {
	case 0:
		return slices.Values([]badgerfile.Entry(nil))
	case 1:
		return sources[0]
	}
	half := len(sources) / 2
	return func(yield func(badgerfile.Entry) bool) {
		next, stop := iter.Pull(merge(sources[half:]))
		defer stop()
		right, ok := next()
		for left := range merge(sources[:half]) {
			for ; ok && compareEntries(right, left) < 0; right, ok = next() {
				if !yield(right) {
					return
				}
			}
			if !yield(left) {
				return
			}
		}
		for ok && yield(right) {
			right, ok = next()
		}
	}
}
