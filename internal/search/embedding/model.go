// Package embedding compares texts by meaning.
//
// Start with [Model], which turns texts into vectors; package openai has one that asks an HTTP
// endpoint, and [Local] runs one here. A [Client] batches and caches for any model. An [Index] above it compares a query
// with a catalog's tools, and never holds up a browse for long. [Providers] hold one of each
// for every configured model, and know which a tenant has chosen.
package embedding

import (
	"context"
	"errors"
	"time"
)

// A Model turns texts into vectors. It must be safe for concurrent use.
type Model interface {
	// ID names the model, without credentials. Vectors are cached under it, so it must
	// differ between models whose vectors cannot be compared.
	ID() string

	// Embed returns a vector for each text, all of one size and none zero. The caller keeps
	// them, and scales them to length one. It passes 1 to 32 texts of valid UTF-8, none empty
	// or over 8,000 bytes, and 16,000 bytes in all. Embed must return soon after ctx ends.
	//
	// An error may say more by being a [BadInputError] or a [BusyError].
	Embed(ctx context.Context, texts []string) ([][]float32, error)
}

// A WordModel runs in this process, and also has a vector for each word, which
// costs only a lookup. Results are read by no other kind, since they are too
// large to embed whole, and are not ours to send away.
type WordModel interface {
	Model
	// Load readies the model, or says why it cannot be used.
	Load() error
	// WordVectors returns a unit vector for each token of a word, after a Load that succeeded.
	WordVectors(word string) [][]float32
}

// A BadInputError can tell that the texts were at fault, so that others may fare better.
type BadInputError interface {
	error
	BadInput() bool
}

// A BusyError can tell how long the model wants to be left alone.
type BusyError interface {
	error
	RetryAfter() time.Duration
}

func isBadInput(err error) bool {
	cause, ok := errors.AsType[BadInputError](err)
	return ok && cause.BadInput()
}

func retryAfter(err error) time.Duration {
	if cause, ok := errors.AsType[BusyError](err); ok {
		return cause.RetryAfter()
	}
	return 0
}
