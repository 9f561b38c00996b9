package builtin

import (
	"context"

	"contextweaver/internal/base/label"
	"contextweaver/internal/base/rawjson"
)

// noteLabels notes where the data in a reply came from. Each stored thing in one says so
// itself, as "tool_id" and "seen", so a type that repeats stored text must have these too.
func noteLabels(ctx context.Context, reply []byte) {
	if !label.IsWatched(ctx) {
		return
	}
	switch rawjson.Kind(reply) {
	case '[':
		for element := range rawjson.Elements(reply) {
			noteLabels(ctx, element)
		}
	case '{':
		label.Note(ctx, rawjson.GetString(reply, "tool_id"), label.Set(rawjson.GetString(reply, "seen")))
		for _, value := range rawjson.Members(reply) {
			noteLabels(ctx, value)
		}
	}
}
