package doctor

import (
	"context"
	"errors"
	"fmt"

	"contextweaver/gateway"
	"contextweaver/internal/app/config"
	"contextweaver/internal/results/artifactstore"
	"contextweaver/internal/store/local"
)

// Repair replaces the local store with a copy of all that can be read of it.
// It fails while a gateway uses the store.
func Repair(ctx context.Context, opts gateway.Options) (local.Report, error) {
	cfg, err := config.Load(opts.ConfigFile)
	if err != nil {
		return local.Report{}, err
	}
	if cfg.Store.URL != "" {
		return local.Report{}, errors.New(
			"--repair does not apply to PostgreSQL, which store.url names; restore the database with its own tools")
	}
	dir, err := config.StateDir(opts.StateDir)
	if err != nil {
		return local.Report{}, err
	}
	report, err := local.Repair(ctx, dir)
	if err != nil {
		return local.Report{}, fmt.Errorf("repairing the store: %w", err)
	}
	// The repair stands even if this fails, so its report must not give way to an error.
	if err := mendArtifacts(ctx, local.Options{Dir: dir, Logger: opts.Logger}); err != nil {
		report.Notes = append(report.Notes, fmt.Sprintf("The space of lost results was not freed: %v.", err))
	}
	return report, nil
}

func mendArtifacts(ctx context.Context, opts local.Options) error {
	kv, err := local.Open(ctx, opts)
	if err != nil {
		return err
	}
	err = artifactstore.New(kv, artifactstore.Options{}).Mend(ctx)
	return errors.Join(err, kv.Close())
}
