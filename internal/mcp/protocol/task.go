package protocol

import (
	"encoding/json"

	"contextweaver/internal/base/rawjson"
)

// Tasks come in two forms. In the legacy era the client asks for one in its call, and fetches the result
// with TaskResult. In the modern era they are an extension: the server decides, and GetTask has the result.
const (
	GetTask    = "tasks/get"
	CancelTask = "tasks/cancel"
	TaskResult = "tasks/result" // legacy only
	UpdateTask = "tasks/update" // modern only

	TasksExtension = "io.modelcontextprotocol/tasks"
	// RelatedTask is the member of _meta that names the task to which a legacy message belongs.
	RelatedTask = "io.modelcontextprotocol/related-task"
)

// HasTasks reports whether capabilities declare the tasks extension.
func HasTasks(capabilities json.RawMessage) bool {
	return rawjson.Kind(rawjson.Get(capabilities, "extensions", TasksExtension)) == '{'
}

// WithTasks returns capabilities that declare the tasks extension, or do not.
func WithTasks(capabilities json.RawMessage, declared bool) json.RawMessage {
	if HasTasks(capabilities) == declared {
		return capabilities
	}
	extensions := rawjson.Without(rawjson.Get(capabilities, "extensions"), TasksExtension)
	if declared {
		extensions = extensions.Raw(TasksExtension, Empty)
	}
	return rawjson.Set(capabilities, "extensions", extensions.Bytes())
}

// WithLegacyTasks returns the result of initialize, with tasks declared if its version has them.
func WithLegacyTasks(opening json.RawMessage) json.RawMessage {
	capabilities := WithTasks(rawjson.Get(opening, "capabilities"), false)
	if rawjson.GetString(opening, "protocolVersion") == LastLegacy {
		capabilities = rawjson.Set(capabilities, "tasks", []byte(`{"cancel":{},"requests":{"tools":{"call":{}}}}`))
	}
	return rawjson.Set(opening, "capabilities", capabilities)
}
