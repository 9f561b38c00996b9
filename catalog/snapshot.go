package catalog

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"contextweaver/internal/base/rawjson"
)

const (
	maxSnapshotBytes = 256 << 20
	// snapshotFormat is the newest "snapshot_format" that can be read. A snapshot with none has the first.
	snapshotFormat = 1
)

var errTooLarge = fmt.Errorf("larger than the limit of %d MiB; split it by server", maxSnapshotBytes>>20)

// Load reads the snapshot in a file. See [Parse].
func Load(path string) ([]Server, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("reading a snapshot: %w", err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxSnapshotBytes+1))
	if err != nil {
		return nil, fmt.Errorf("reading a snapshot: %w", err)
	}
	return Parse(path, data)
}

// Parse reads a snapshot of at most 256 MiB, in JSON or YAML. It holds
// {"servers": [{"name", "description", "tools": […]}]}, or one such server, or a
// bare tools/list result. name is the file's name: it appears in errors, and
// names a lone server that has no name. A definition that [ParseTool] refuses is
// listed in [Server.Skipped].
func Parse(name string, data []byte) ([]Server, error) {
	servers, err := parseSnapshot(name, data)
	if err != nil {
		return nil, fmt.Errorf("snapshot %s: %w", name, err)
	}
	return servers, nil
}

func parseSnapshot(name string, data []byte) ([]Server, error) {
	extension := filepath.Ext(name)
	doc, err := toJSON(data, strings.ToLower(extension))
	if err != nil {
		return nil, err
	}
	if format, _ := strconv.Atoi(string(rawjson.Get(doc, "snapshot_format"))); format > snapshotFormat {
		return nil, fmt.Errorf("its format %d is of a newer version of contextweaver; upgrade, or take the snapshot again", format)
	}
	list := rawjson.Get(doc, "servers")
	if rawjson.Kind(list) != '[' {
		server, err := parseServer(doc, strings.TrimSuffix(filepath.Base(name), extension))
		return []Server{server}, err
	}
	var servers []Server
	for raw := range rawjson.Elements(list) {
		server, err := parseServer(raw, "")
		if err != nil {
			return nil, fmt.Errorf("server %d: %w", len(servers)+1, err)
		}
		servers = append(servers, server)
	}
	return servers, nil
}

func parseServer(raw []byte, defaultName string) (server Server, err error) {
	var tools []byte
	for key, value := range rawjson.Members(raw) {
		switch string(key) {
		case "name":
			server.Name = string(rawjson.Unquote(value))
		case "description":
			server.Description = string(rawjson.Unquote(value))
		case "tools":
			tools = value
		}
	}
	if rawjson.Kind(tools) != '[' {
		return server, errors.New(`no list of "tools"; expected {"servers": [{"name": …, "tools": […]}]}, one such server, or a tools/list result`)
	}
	server.Name = cmp.Or(server.Name, defaultName)
	if server.Name == "" {
		return server, errors.New(`no "name"; give it one, since tool ids begin with it`)
	}
	for i, definition := range slices.Collect(rawjson.Elements(tools)) {
		if tool, err := ParseTool(server.Name, rawjson.Compact(definition)); err != nil { // indentation would cost tokens
			server.Skipped = append(server.Skipped, fmt.Errorf("tool %d: %w", i+1, err))
		} else {
			server.Tools = append(server.Tools, tool)
		}
	}
	return server, nil
}

// toJSON returns a snapshot as valid JSON in UTF-8.
func toJSON(data []byte, extension string) ([]byte, error) {
	if len(data) > maxSnapshotBytes {
		return nil, errTooLarge
	}
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, err
	}
	start := rawjson.SkipSpace(data, 0)
	if start == len(data) {
		return nil, errors.New("the file is empty; save it again")
	}
	end, ok := rawjson.Skip(data, start)
	end = rawjson.SkipSpace(data, end)
	switch {
	case ok && end == len(data):
		return data, nil
	case data[start] != '{' || extension == ".yaml" || extension == ".yml":
		return yamlToJSON(data)
	}
	line := 1 + bytes.Count(data[:end], []byte("\n"))
	if !ok && !bytes.ContainsAny(data[end:], "]}") {
		return nil, fmt.Errorf("line %d: the JSON is cut short; save the file again", line)
	}
	return nil, fmt.Errorf("line %d: invalid JSON at byte %d", line, end+1)
}
