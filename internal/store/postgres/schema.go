package postgres

import (
	"context"
	_ "embed"
	"fmt"

	"github.com/jackc/pgx/v5"

	"contextweaver/internal/store"
)

// migrationLock is the advisory lock under which the schema changes.
const migrationLock = 0x636f6e7465787477 // "contextw"

//go:embed schema.sql
var firstSchema string

// migrations returns the scripts that lead from each format to the next.
func migrations() []string { return []string{firstSchema} }

// setUp readies a new connection, and the schema if it is the first.
func setUp(ctx context.Context, conn *pgx.Conn) error {
	ctx, cancel := context.WithTimeout(ctx, longCallLimit)
	defer cancel()
	// These override the server's defaults. Under read committed, a statement that
	// waited for a lock sees what its holder wrote. Without sequential scans, a plan
	// that was cached while the table was empty stays fast when it has grown.
	const settings = `
		SET default_transaction_isolation = 'read committed';
		SET standard_conforming_strings = on;
		SET enable_seqscan = off;
		SET jit = off`
	if _, err := conn.Exec(ctx, settings); err != nil {
		return err
	}
	if format, err := readFormat(ctx, conn); err != nil || format == len(migrations()) {
		return err
	}
	return pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error { return migrate(ctx, tx.Conn()) })
}

// migrate brings the schema to the latest format. It must run in a transaction.
func migrate(ctx context.Context, conn *pgx.Conn) error {
	if _, err := conn.Exec(ctx, `SELECT pg_advisory_xact_lock($1)`, int64(migrationLock)); err != nil {
		return err
	}
	format, err := readFormat(ctx, conn)
	if err != nil {
		return err
	}
	// IF NOT EXISTS would need the right to create schemas even where one was made for us.
	const createSchema = `DO $$ BEGIN
		IF NOT EXISTS (SELECT FROM pg_namespace WHERE nspname = 'contextweaver') THEN CREATE SCHEMA contextweaver; END IF;
	END $$;`
	for ; format < len(migrations()); format++ {
		record := fmt.Sprintf("UPDATE contextweaver.format SET version = %d", format+1)
		if _, err := conn.Exec(ctx, createSchema+migrations()[format]+record); err != nil {
			return fmt.Errorf("bringing the schema contextweaver to format %d: %w", format+1, err)
		}
	}
	return nil
}

// readFormat returns zero for a database without our tables, and refuses a newer format.
func readFormat(ctx context.Context, conn *pgx.Conn) (format int, err error) {
	var exists bool
	const hasTable = `SELECT EXISTS (SELECT FROM pg_tables WHERE schemaname = 'contextweaver' AND tablename = 'format')`
	err = conn.QueryRow(ctx, hasTable).Scan(&exists)
	if err != nil || !exists {
		return 0, err
	}
	if err := conn.QueryRow(ctx, `SELECT version FROM contextweaver.format`).Scan(&format); err != nil {
		return 0, err
	}
	return format, store.RefuseNewer("the database", format, len(migrations()))
}
