package embedding

import (
	"context"
	"log/slog"
	"sync/atomic"
)

// Logged returns a model that logs its failures, for callers that pass over them and go by words.
// A failure that repeats is logged once.
func Logged(model WordModel, log *slog.Logger) WordModel {
	return &loggedModel{WordModel: model, log: log}
}

type loggedModel struct {
	WordModel
	log         *slog.Logger
	lastFailure atomic.Value // its text
}

func (m *loggedModel) Load() error {
	err := m.WordModel.Load()
	m.note(err)
	return err
}

func (m *loggedModel) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	vectors, err := m.WordModel.Embed(ctx, texts)
	if ctx.Err() == nil {
		m.note(err)
	}
	return vectors, err
}

func (m *loggedModel) note(err error) {
	if err != nil && m.lastFailure.Swap(err.Error()) != err.Error() {
		m.log.Warn("the model failed, so results are matched by words alone", "error", err)
	}
}
