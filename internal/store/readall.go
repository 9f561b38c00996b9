package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
)

// readAllPage is small because any item may be megabytes long.
const readAllPage = 16

// ReadAll calls use for each item of kv that can be read, and then returns
// ErrDamaged if any could not. Any other error, also one of use, stops it.
//
// Items come in the order of their keys. A scan cannot cross damage that hides the
// keys themselves, so what lies past that comes last, from the greatest key down.
func ReadAll(ctx context.Context, kv KV, use func(Item) error) error {
	var (
		unread    Range
		lost      int
		lostCause error // of the first lost item
	)
	read := func(limit int, reverse bool) error {
		unread.Limit, unread.Reverse = limit, reverse
		for item, err := range Pages(ctx, kv, unread) {
			if err != nil {
				return err
			}
			unread = unread.after(item.Key)
			if item.Lost {
				lost++
				lostCause = cmp.Or(lostCause, causeOfLoss(ctx, kv, item.Key))
			} else if err := use(item); err != nil {
				return err
			}
		}
		return nil
	}
	err := read(readAllPage, false)
	if errors.Is(err, ErrDamaged) { // Get as near to the damage as possible, from both sides.
		err = read(1, false)
	}
	if errors.Is(err, ErrDamaged) {
		err = read(1, true)
	}
	switch {
	case errors.Is(err, ErrDamaged):
		return fmt.Errorf("an unknown number of items cannot be read: %w", err)
	case err == nil && lost > 0:
		return fmt.Errorf("%d of the items cannot be read: %w", lost, lostCause)
	}
	return err
}

// causeOfLoss returns the ErrDamaged that says why a key is lost, which a scan does not tell.
func causeOfLoss(ctx context.Context, kv KV, key string) error {
	if _, err := kv.Get(ctx, key); errors.Is(err, ErrDamaged) {
		return err
	}
	return Damaged(errors.New("a value is lost"))
}
