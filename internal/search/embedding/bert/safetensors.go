package bert

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"unsafe"

	"github.com/edsrzf/mmap-go"
)

// mapFile maps a file for reading. Its pages then stay out of the garbage
// collector's accounts, are read only when touched, and are shared by all gateways.
func mapFile(path string) (mmap.MMap, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	mapping, err := mmap.Map(file, mmap.RDONLY, 0)
	if err != nil {
		return nil, fmt.Errorf("%s is empty or cannot be mapped: %w", WeightsFile, err)
	}
	return mapping, nil
}

// A tensorFile is in the safetensors format: the length of a JSON header, the header, and the numbers.
type tensorFile struct {
	header map[string]tensorInfo
	data   []byte
	err    error // the first failure of tensor
}

type tensorInfo struct {
	Type    string    `json:"dtype"`
	Shape   []int     `json:"shape"`
	Offsets [2]uint64 `json:"data_offsets"`
}

var errCut = errors.New("it is cut short")

func parseTensors(file []byte) (*tensorFile, error) {
	if len(file) < 8 {
		return nil, errCut
	}
	length, rest := binary.LittleEndian.Uint64(file), file[8:]
	if length > min(uint64(len(rest)), MaxSettingsBytes) {
		return nil, errors.New("it is cut short, or not in the safetensors format")
	}
	f := &tensorFile{data: rest[length:]}
	if err := json.Unmarshal(rest[:length], &f.header); err != nil {
		return nil, fmt.Errorf("its header: %w", err)
	}
	for _, info := range f.header {
		if info.Offsets[0] > info.Offsets[1] || info.Offsets[1] > uint64(len(f.data)) {
			return nil, errCut
		}
	}
	return f, nil
}

// tensor returns the numbers of a tensor, which must have a shape of one or two
// sizes. After a failure it returns nil, and f.err says why.
func (f *tensorFile) tensor(name string, shape ...int) []float32 {
	if f.err != nil {
		return nil
	}
	info, found := f.header[name]
	if !found {
		f.err = fmt.Errorf("it lacks the tensor %s", name)
		return nil
	}
	data := f.data[info.Offsets[0]:info.Offsets[1]]
	count := 1
	for _, size := range shape {
		count *= size
	}
	format, known := numberFormats[info.Type]
	switch {
	case !known:
		f.err = fmt.Errorf("%s holds numbers of type %q, not F32, F16 or BF16", name, info.Type)
	case !slices.Equal(info.Shape, shape) || shape[0] > len(data) || len(data) != count*format.bytes:
		f.err = fmt.Errorf("%s has shape %v in %d bytes, but the config calls for %v", name, info.Shape, len(data), shape)
	case info.Type == "F32" && isNative(data):
		return unsafe.Slice((*float32)(unsafe.Pointer(&data[0])), count)
	default:
		numbers := make([]float32, count)
		for i := range numbers {
			numbers[i] = format.decode(data[i*format.bytes:])
		}
		return numbers
	}
	return nil
}

// isNative reports whether the processor can read little-endian floats in place.
func isNative(data []byte) bool {
	littleEndian := binary.NativeEndian.Uint16([]byte{1, 0}) == 1
	return littleEndian && uintptr(unsafe.Pointer(&data[0]))%4 == 0
}

var numberFormats = map[string]struct {
	bytes  int
	decode func([]byte) float32
}{
	"F32":  {4, func(b []byte) float32 { return math.Float32frombits(binary.LittleEndian.Uint32(b)) }},
	"BF16": {2, func(b []byte) float32 { return math.Float32frombits(uint32(binary.LittleEndian.Uint16(b)) << 16) }},
	"F16": {2, func(b []byte) float32 {
		// Move the fields into place, then make up for the exponent's other bias.
		half := uint32(binary.LittleEndian.Uint16(b))
		return math.Float32frombits((half&0x8000)<<16|(half&0x7FFF)<<13) * 0x1p112
	}},
}
