package local

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/table"

	"contextweaver/internal/store"
	"contextweaver/internal/store/local/badgerfile"
)

const (
	tableExt    = ".sst"
	walExt      = ".mem"
	valueLogExt = ".vlog"
	discardFile = "DISCARD"
)

// listing holds the numbers of badger's files by extension, in ascending order.
type listing map[string][]uint64

func list(dir string) (listing, error) {
	entries, err := os.ReadDir(dir)
	files := listing{}
	for _, entry := range entries {
		ext := filepath.Ext(entry.Name())
		if id, err := strconv.ParseUint(strings.TrimSuffix(entry.Name(), ext), 10, 32); err == nil {
			files[ext] = append(files[ext], id)
		}
	}
	for _, ids := range files {
		slices.Sort(ids)
	}
	return files, err
}

func manifestPath(dir string) string { return filepath.Join(dir, badger.ManifestFilename) }

func tablePath(dir string, id uint64) string { return table.NewFilename(id, dir) }

func walPath(dir string, id uint64) string {
	return filepath.Join(dir, fmt.Sprintf("%05d%s", id, walExt))
}

func valueLogPath(dir string, id uint64) string {
	return filepath.Join(dir, fmt.Sprintf("%06d%s", id, valueLogExt))
}

// readFile gives read a file's bytes, which it must not keep. A missing file and
// an error of read are ErrDamaged; a file that cannot be opened is not.
func readFile(path string, read func(data []byte) error) error {
	data, unmap, err := badgerfile.Map(path)
	if errors.Is(err, fs.ErrNotExist) {
		return store.Damaged(fmt.Errorf("%s is missing", path))
	}
	if err != nil {
		return err
	}
	defer unmap()
	if err := badgerfile.Guard(func() error { return read(data) }); err != nil {
		return store.Damaged(fmt.Errorf("%s: %w", path, err))
	}
	return nil
}

// inspector checks badger's files before badger reads them. Badger would panic on
// a damaged table or skip part of it, stop at a damaged record of a log and cut
// off the rest, and delete the tables that a damaged manifest does not list.
type inspector struct {
	dir    string
	tables map[uint64]checkedTable // so that reopening reads only what is new
}

type checkedTable struct {
	file    fs.FileInfo
	summary badgerfile.Summary
}

// findings describe a folder that badger can open without loss.
type findings struct {
	files       listing
	manifestEnd int                // where its good records end
	levelZero   int                // tables that wait to be compacted
	leftovers   []uint64           // tables of a flush or compaction that was interrupted
	lastValue   badgerfile.Pointer // the furthest that any key points
}

// inspect returns ErrDamaged if keys may be lost. It changes nothing.
func (in *inspector) inspect() (findings, error) {
	files, err := list(in.dir)
	isNew := len(files) == 0 && !exists(manifestPath(in.dir)) && readWatermark(in.dir) == 0
	if err != nil || isNew {
		return findings{}, err
	}
	var manifest badgerfile.Manifest
	err = readFile(manifestPath(in.dir), func(data []byte) (err error) {
		manifest, err = badgerfile.ReadManifest(data)
		return err
	})
	if err != nil {
		return findings{}, err
	}
	maps.DeleteFunc(in.tables, func(id uint64, _ checkedTable) bool { return !manifest.Tables[id] })

	var listed badgerfile.Summary
	for _, id := range slices.Sorted(maps.Keys(manifest.Tables)) {
		if !slices.Contains(files[tableExt], id) {
			return findings{}, store.Damaged(fmt.Errorf("%s lists the table %s, which is missing",
				manifestPath(in.dir), table.IDToFilename(id)))
		}
		summary, err := in.checkTable(id)
		if err != nil {
			return findings{}, err
		}
		listed.Merge(summary)
	}
	logged, err := in.checkWALs(files[walExt])
	if err != nil {
		return findings{}, err
	}
	found := findings{files: files, manifestEnd: manifest.End, levelZero: len(manifest.LevelZero)}
	for _, id := range files[tableExt] {
		if manifest.Tables[id] {
			continue
		}
		if err := in.checkLeftover(id, listed, logged); err != nil {
			return findings{}, err
		}
		found.leftovers = append(found.leftovers, id)
	}
	for _, summary := range logged {
		listed.Merge(summary)
	}
	if listed.Version < readWatermark(in.dir) {
		return findings{}, store.Damaged(fmt.Errorf("%s: %w", in.dir, errWritesLost))
	}
	found.lastValue = listed.Pointer
	for _, id := range files[valueLogExt] {
		if err := readFile(valueLogPath(in.dir, id), badgerfile.CheckLogHeader); err != nil {
			return findings{}, err
		}
	}
	return found, nil
}

// checkTable verifies a table, unless it has done so and the file is unchanged.
func (in *inspector) checkTable(id uint64) (summary badgerfile.Summary, err error) {
	path := tablePath(in.dir, id)
	file, statErr := os.Stat(path)
	known, ok := in.tables[id]
	if ok && statErr == nil && file.Size() == known.file.Size() && file.ModTime().Equal(known.file.ModTime()) {
		return known.summary, nil
	}
	err = readFile(path, func(data []byte) error {
		summary, err = badgerfile.CheckTable(data)
		return err
	})
	if err == nil && statErr == nil {
		in.tables[id] = checkedTable{file, summary}
	}
	return summary, err
}

func (in *inspector) checkWALs(ids []uint64) (summaries []badgerfile.Summary, err error) {
	for _, id := range ids {
		err := readFile(walPath(in.dir, id), func(data []byte) error {
			if len(data) == 0 {
				return nil // See removeEmptyLogs.
			}
			summary, err := badgerfile.CheckLog(data)
			summaries = append(summaries, summary)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return summaries, nil
}

// checkLeftover tells a table that a kill left behind from one that the manifest
// has lost. The first was made from listed tables or from a log that is still
// there, and so holds nothing newer than they do.
func (in *inspector) checkLeftover(id uint64, listed badgerfile.Summary, logged []badgerfile.Summary) error {
	summary, err := in.checkTable(id)
	var hasSource bool
	switch {
	case errors.Is(err, store.ErrDamaged): // It may be half written.
		hasSource = listed.Version > 0 || len(logged) > 0
	case err != nil:
		return err
	default:
		wasFlushed := func(log badgerfile.Summary) bool { return log.Version == summary.Version }
		hasSource = summary.Version <= listed.Version || slices.ContainsFunc(logged, wasFlushed)
	}
	if !hasSource {
		return store.Damaged(fmt.Errorf("%s has lost its record of the table %s", manifestPath(in.dir), table.IDToFilename(id)))
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}
