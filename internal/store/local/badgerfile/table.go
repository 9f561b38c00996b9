package badgerfile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/dgraph-io/badger/v4/fb"
)

// A table is its blocks and then its index. Each ends with a count, a checksum
// and the checksum's size. A block's count is of its entries, whose offsets come
// before it; the index's count is its size.
const (
	entryHeaderSize = 4 // the sizes of the key's shared and own parts
	maxEntrySize    = entryHeaderSize + maxKeySize + 2<<10
)

// trailer reads the end of a block or an index. body stops before the count.
func trailer(data []byte) (body []byte, count int, sum uint32, ok bool) {
	const sumTag, maxSumSize = 0x10, 6 // a protobuf of one varint, which is left out if zero
	sizeAt := len(data) - 4
	if sizeAt < 0 || binary.BigEndian.Uint32(data[sizeAt:]) > maxSumSize {
		return nil, 0, 0, false
	}
	sumAt := sizeAt - int(data[sizeAt+3])
	if sumAt < 4 {
		return nil, 0, 0, false
	}
	var value uint64
	if field := data[sumAt:sizeAt]; len(field) > 0 {
		var size int
		value, size = binary.Uvarint(field[1:])
		if field[0] != sumTag || size != len(field)-1 || value != uint64(uint32(value)) {
			return nil, 0, 0, false
		}
	}
	body = data[:sumAt-4]
	count = int(binary.BigEndian.Uint32(data[len(body):]))
	return body, count, uint32(value), count > 0 && count <= len(body)
}

// Block is a run of a table's entries, in order, under one checksum.
type Block []byte

// open verifies the block, and splits it into its entries and their offsets.
func (b Block) open() (entries, offsets []byte, ok bool) {
	body, count, sum, ok := trailer(b)
	if !ok || count > len(body)/4 || crc32.Checksum(b[:len(body)+4], castagnoli) != sum {
		return nil, nil, false
	}
	return body[:len(body)-4*count], body[len(body)-4*count:], true
}

// each gives visit every entry, with its key in two parts and still versioned.
func (b Block) each(visit func(shared, own []byte, e Entry)) bool {
	entries, offsets, ok := b.open()
	if !ok {
		return false
	}
	order := binary.NativeEndian
	firstKey := entries[entryHeaderSize:]
	for ; len(offsets) > 0; offsets = offsets[4:] {
		end := len(entries)
		if len(offsets) > 4 {
			end = int(order.Uint32(offsets[4:]))
		}
		data := entries[order.Uint32(offsets):end]
		keyEnd := entryHeaderSize + int(order.Uint16(data[2:]))
		expiry, size := binary.Uvarint(data[keyEnd+2:])
		entry := Entry{meta: data[keyEnd], ExpiresAt: expiry, Value: data[keyEnd+2+size:]}
		visit(firstKey[:order.Uint16(data)], data[entryHeaderSize:keyEnd], entry)
	}
	return true
}

// Entries returns the entries of the block, or none if it is damaged.
func (b Block) Entries() (entries []Entry) {
	_ = Guard(func() error {
		b.each(func(shared, own []byte, e Entry) {
			e.setKey(slices.Concat(shared, own))
			entries = append(entries, e)
		})
		return nil
	})
	return entries
}

// Index is what a table says of itself.
type Index struct {
	Blocks  []Block
	Entries int
	Version uint64 // the greatest
}

// ReadIndex verifies and returns the index of a table.
func ReadIndex(data []byte) (Index, error) {
	body, size, sum, ok := trailer(data)
	if !ok || crc32.Checksum(body[len(body)-size:], castagnoli) != sum {
		return Index{}, errors.New("its index is unreadable")
	}
	stored := fb.GetRootAsTableIndex(body[len(body)-size:], 0)
	index := Index{Entries: int(stored.KeyCount()), Version: stored.MaxVersion()}
	var place fb.BlockOffset
	for i := range stored.OffsetsLength() {
		stored.Offsets(&place, i)
		index.Blocks = append(index.Blocks, data[place.Offset():][:place.Len()])
	}
	return index, nil
}

// CheckTable verifies every checksum of a table, and summarizes it.
func CheckTable(data []byte) (Summary, error) {
	index, err := ReadIndex(data)
	if err != nil {
		return Summary{}, err
	}
	summary := Summary{Version: index.Version}
	for i, block := range index.Blocks {
		intact := block.each(func(_, _ []byte, e Entry) {
			if pointer, ok := e.Pointer(); ok {
				summary.Merge(Summary{Pointer: pointer})
			}
		})
		if !intact {
			return Summary{}, fmt.Errorf("block %d of %d fails its checksum", i+1, len(index.Blocks))
		}
	}
	return summary, nil
}

// FindBlocks returns the intact blocks of a table that has lost its index.
func FindBlocks(data []byte) (blocks []Block) {
	_ = Guard(func() error {
		from := 0
		for end := range len(data) + 1 {
			if block := blockAtEnd(data[from:end]); block != nil {
				blocks = append(blocks, block)
				from = end
			}
		}
		return nil
	})
	return blocks
}

// blockAtEnd returns the block with which data ends, or nil. A block records where
// its last entry starts but not how long that is, so each length is tried.
func blockAtEnd(data []byte) Block {
	body, count, sum, ok := trailer(data)
	if !ok || sum == 0 || count > len(body)/4 {
		return nil
	}
	latest := len(body) - 4*count - int(binary.NativeEndian.Uint32(body[len(body)-4:]))
	for start := max(0, latest-maxEntrySize); start < latest; start++ {
		if data[start] != 0 || data[start+1] != 0 {
			continue // The first key shares nothing.
		}
		if _, _, ok := Block(data[start:]).open(); ok {
			return data[start:]
		}
	}
	return nil
}
