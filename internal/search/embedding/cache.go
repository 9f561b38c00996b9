package embedding

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"slices"
	"time"

	"contextweaver/internal/store"
)

const (
	cacheFormat = "1" // in every key, so that another format is neither read nor deleted
	cachePeriod = 30 * 24 * time.Hour
)

// cache keeps vectors under the period in which they were last used. Those of the period before
// move up when they are read, and older ones are deleted. A store that fails is only a miss.
type cache struct {
	kv     store.KV      // nil keeps nothing
	model  func() string // its ID
	logger *slog.Logger
	now    func() time.Time
}

// prefix starts the keys of the period that was age periods ago.
func (c cache) prefix(age int64) string {
	period := c.now().Unix()/int64(cachePeriod/time.Second) - age
	return store.Key("embedding", cacheFormat, fmt.Sprintf("%06d", period))
}

func (c cache) key(age int64, text string) string {
	sum := sha256.Sum256([]byte(store.Key(c.model(), text)))
	return c.prefix(age) + string(sum[:])
}

func (c cache) load(ctx context.Context, texts []string) map[string][]float32 {
	found := make(map[string][]float32, len(texts))
	if c.kv == nil {
		return found
	}
	var aging []string
	for _, text := range texts {
		item, err := c.kv.Get(ctx, c.key(0, text))
		if errors.Is(err, store.ErrNotFound) {
			if item, err = c.kv.Get(ctx, c.key(1, text)); err == nil {
				aging = append(aging, text)
			}
		}
		if err == nil {
			found[text] = unpack(item.Value)
		} else if !errors.Is(err, store.ErrNotFound) {
			c.logger.Debug("cannot read cached embeddings", "error", err)
			break
		}
	}
	for batch := range slices.Chunk(aging, maxBatchTexts) {
		c.save(ctx, batch, found)
	}
	return found
}

// save stores the vectors of a batch of texts, and deletes up to several times as many old ones.
func (c cache) save(ctx context.Context, texts []string, vectors map[string][]float32) {
	if c.kv == nil {
		return
	}
	var batch store.Batch
	for _, text := range texts {
		batch.Put(c.key(0, text), pack(vectors[text]))
	}
	expired, err := c.kv.Scan(ctx, store.Range{
		Prefix: store.Key("embedding", cacheFormat), End: c.prefix(1),
		Limit: store.MaxBatchOps - len(texts), KeysOnly: true,
	})
	for _, item := range expired {
		batch.Delete(item.Key)
	}
	if err == nil {
		err = c.kv.Commit(ctx, batch)
	}
	if err != nil {
		c.logger.Debug("cannot cache embeddings", "error", err)
	}
}

// pack keeps 16 bits of each component of a unit vector.
func pack(vector []float32) []byte {
	packed := make([]byte, 0, 2*len(vector))
	for _, x := range vector {
		packed = binary.LittleEndian.AppendUint16(packed, uint16(int16(math.Round(float64(x)*math.MaxInt16))))
	}
	return packed
}

// unpack returns nil for what pack cannot have made.
func unpack(packed []byte) []float32 {
	vector := make([]float32, len(packed)/2)
	for i := range vector {
		vector[i] = float32(int16(binary.LittleEndian.Uint16(packed[2*i:])))
	}
	if len(packed)%2 != 0 || !normalize(vector) {
		return nil
	}
	return vector
}
