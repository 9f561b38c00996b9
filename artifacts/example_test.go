package artifacts_test

import (
	"context"
	"errors"
	"fmt"
	"os"

	"contextweaver/artifacts"
)

func Example() {
	check := func(err error) {
		if err != nil {
			panic(err)
		}
	}
	ctx := context.Background()
	stateDir, err := os.MkdirTemp("", "state")
	check(err)
	defer os.RemoveAll(stateDir)

	store, err := artifacts.Open(ctx, artifacts.Options{StateDir: stateDir})
	check(err)
	defer store.Close()

	handle, err := store.Put(ctx, []byte("starting\nlistening\nFATAL disk full\nstopped\n"))
	check(err)
	page, err := store.View(ctx, handle, artifacts.Selector{Grep: "FATAL|PANIC"})
	check(err)
	fmt.Println(page.Data + page.Note)

	_, err = store.View(ctx, handle, artifacts.Selector{Lines: "9-12"})
	fmt.Println(errors.Is(err, artifacts.ErrBadSelector), err)
	// Output:
	// 3:FATAL disk full
	// 1 match.
	// true bad selector: line 9 is past the end; the artifact has 4 lines
}
