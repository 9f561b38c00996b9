package view

import (
	"context"

	"contextweaver/internal/results/membudget"
)

// readToSplit returns the whole of t, once there is memory to split it into
// records. The caller releases that memory, unless there is an error.
func (t text) readToSplit(ctx context.Context) (data []byte, release func(), err error) {
	head, err := t.read(ctx, 0, min(t.size, membudget.HeadBytes))
	if err != nil {
		return nil, nil, err
	}
	release, err = membudget.Reserve(ctx, membudget.Weigh(t.size, head))
	if err != nil {
		return nil, nil, err
	}
	data, err = t.read(ctx, 0, t.size)
	if err != nil {
		release()
		return nil, nil, err
	}
	return data, release, nil
}
