package local

import (
	"context"
	"errors"
)

// Report says what [Repair] did.
type Report struct {
	Kept      int      // items copied to the fresh store
	Lost      int      // items known to be lost
	Notes     []string // what could not be read, a sentence each
	OldFolder string   // where the old files are kept
}

// Repair copies all that is readable of the store in the state directory dir
// into a fresh one, and keeps the old files. It fails while the store is in use,
// by this process too.
func Repair(ctx context.Context, dir string) (Report, error) {
	return Report{}, errors.New("this build cannot repair a store")
}
