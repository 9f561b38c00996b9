package config

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/joho/godotenv"
	"golang.org/x/text/encoding/unicode"
)

// toUTF8 drops a byte order mark, and converts the UTF-16 that Windows programs write.
func toUTF8(data []byte) []byte {
	order := unicode.LittleEndian
	switch {
	case len(data) < 2 || len(data)%2 == 1:
		return bytes.TrimPrefix(data, []byte("\ufeff"))
	case data[0] == 0xff && data[1] == 0xfe, data[1] == 0:
	case data[0] == 0xfe && data[1] == 0xff, data[0] == 0:
		order = unicode.BigEndian
	default:
		return bytes.TrimPrefix(data, []byte("\ufeff"))
	}
	text, _ := unicode.UTF16(order, unicode.UseBOM).NewDecoder().Bytes(data) // it replaces what it cannot read
	return text
}

// fileText returns the text of a file that a value refers to.
func (v value) fileText(path string) string {
	data, err := readSmall(v.resolve(path))
	if err != nil {
		v.unavailable(fmt.Sprintf("names a file that cannot be read: %v; check its path", withoutPath(err)))
	}
	return v.countExpansion(string(data))
}

func readSmall(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > maxWrittenBytes { // opening a pipe could wait for ever
		return nil, fmt.Errorf("it is not a plain file of at most %d MiB", maxWrittenBytes>>20)
	}
	data, err := read(path)
	if data = toUTF8(data); bytes.IndexByte(data, 0) >= 0 {
		return nil, errors.New("it is not text")
	}
	return data, err
}

func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

// envFile reads a file of NAME=value lines.
func envFile(v value) map[string]string {
	// The library would expand the $ in a password, so it is shown a NUL instead.
	env, err := godotenv.Unmarshal(strings.ReplaceAll(v.fileText(v.text()), "$", "\x00") + "\n")
	if err != nil { // which quotes the file
		v.unavailable("names a file with a malformed line; write NAME=value on each, and close every quote")
		return nil
	}
	for name, content := range env {
		env[name] = strings.ReplaceAll(content, "\x00", "$")
		v.secrets.AddSetting(name, env[name])
		v.secrets.Search(env[name])
	}
	return env
}
