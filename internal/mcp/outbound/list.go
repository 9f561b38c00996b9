package outbound

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"contextweaver/internal/base/rawjson"
)

// maxPageBytes bounds one page of a list, and the answer to any other request that the gateway makes for itself.
const maxPageBytes = 64 << 20

// Limits on one list from one server. What came before the limit is kept.
const (
	maxPages     = 2000
	maxItems     = 20000
	maxListBytes = 128 << 20
)

// List returns the items under key from every page of a list, such as
// tools/list. A server that lacks the method has none, whatever it claimed.
func (c *Conn) List(ctx context.Context, method, key string) ([]json.RawMessage, error) {
	var items []json.RawMessage
	var params json.RawMessage
	seen, size := map[string]bool{}, 0
	afterEmptyCursor := false
	for {
		page, err := c.request(ctx, method, params)
		_, refused := errors.AsType[*jsonrpc.Error](err)
		if afterEmptyCursor && (refused || startsOver(page, key, items)) {
			return items, nil // the server meant it as the end, as servers of the older era do
		}
		if hasCode(err, jsonrpc.CodeMethodNotFound) {
			return items, nil
		}
		if err != nil {
			return nil, err
		}
		for item := range rawjson.Elements(rawjson.Get(page, key)) {
			items = append(items, item)
		}
		cursor := rawjson.GetString(page, "nextCursor")
		// In the modern era an empty string is a cursor like any other.
		afterEmptyCursor = c.Modern() && !seen[""] && string(rawjson.Get(page, "nextCursor")) == `""`
		isLast := cursor == "" && !afterEmptyCursor
		if isLast && len(items) <= maxItems {
			return items, nil
		}
		size += len(page)
		overLimit := len(seen) >= maxPages || len(items) >= maxItems || size > maxListBytes
		if seen[cursor] || overLimit {
			c.opts.Logger.Warn("the list does not end; keeping its beginning", "method", method,
				"pages", len(seen)+1, "max_pages", maxPages, "max_items", maxItems)
			return items[:min(len(items), maxItems)], nil
		}
		seen[cursor] = true
		params = rawjson.Object{}.String("cursor", cursor).Bytes()
	}
}

// startsOver reports whether a page begins with an item that came before.
func startsOver(page json.RawMessage, key string, items []json.RawMessage) bool {
	for first := range rawjson.Elements(rawjson.Get(page, key)) {
		return slices.ContainsFunc(items, func(item json.RawMessage) bool { return bytes.Equal(item, first) })
	}
	return false
}

// Offers reports whether the server claims the capability behind a method.
func (c *Conn) Offers(method string) bool {
	offered := c.Server.Capabilities
	switch family, _, _ := strings.Cut(method, "/"); family {
	case "prompts":
		return offered.Prompts != nil
	case "resources":
		return offered.Resources != nil
	}
	return true
}

// request makes a call on no agent's behalf. Only ctx limits how long it takes.
func (c *Conn) request(ctx context.Context, method string, params json.RawMessage) (json.RawMessage, error) {
	object := rawjson.Extend(params)
	if c.Modern() {
		object = object.Raw("_meta", c.withClientMeta(nil, c.opts.Standing).Bytes())
	}
	return c.exchange(ctx, method, object.Bytes())
}
