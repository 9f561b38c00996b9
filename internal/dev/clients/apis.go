package clients

import "contextweaver/internal/base/rawjson"

// lastWord is what the model says when it makes no call.
const lastWord = "Done."

// An api is as much of a provider's streaming protocol as it takes to call tools.
type api struct {
	path string // how the path of a request ends
	// read returns the tools that a request offers, and the results in its conversation.
	read func(request []byte) (tools []tool, results []string)
	// answer returns the events that make a call, or that end the turn if it is nil.
	answer func(call *toolCall) []object
}

// messagesAPI is Anthropic's.
var messagesAPI = api{
	path: "/v1/messages",
	read: func(request []byte) (tools []tool, results []string) {
		for _, offered := range items(request, "tools") {
			tools = append(tools, tool{name: rawjson.GetString(offered, "name")})
		}
		for _, message := range items(request, "messages") {
			for _, block := range items(message, "content") {
				if rawjson.GetString(block, "type") == "tool_result" {
					results = append(results, textOf(block, "content"))
				}
			}
		}
		return tools, results
	},
	answer: func(call *toolCall) []object {
		id, reason := "msg_last", "end_turn"
		block, delta := object{"type": "text", "text": ""}, object{"type": "text_delta", "text": lastWord}
		if call != nil {
			id, reason = "msg_"+call.id, "tool_use"
			block = object{"type": "tool_use", "id": call.id, "name": call.name, "input": object{}}
			delta = object{"type": "input_json_delta", "partial_json": string(call.args)}
		}
		usage := object{"input_tokens": 1, "output_tokens": 1}
		message := object{"id": id, "type": "message", "role": "assistant", "model": "scripted", "content": []object{}, "usage": usage}
		return []object{
			{"type": "message_start", "message": message},
			{"type": "content_block_start", "index": 0, "content_block": block},
			{"type": "content_block_delta", "index": 0, "delta": delta},
			{"type": "content_block_stop", "index": 0},
			{"type": "message_delta", "delta": object{"stop_reason": reason}, "usage": usage},
			{"type": "message_stop"},
		}
	},
}

// responsesAPI is OpenAI's newer one, in which a server's tools form a namespace.
var responsesAPI = api{
	path: "/v1/responses",
	read: func(request []byte) (tools []tool, results []string) {
		for _, offered := range items(request, "tools") {
			name := rawjson.GetString(offered, "name")
			tools = append(tools, tool{name: name})
			for _, member := range items(offered, "tools") {
				tools = append(tools, tool{namespace: name, name: rawjson.GetString(member, "name")})
			}
		}
		for _, item := range items(request, "input") {
			if rawjson.GetString(item, "type") == "function_call_output" {
				results = append(results, textOf(item, "output"))
			}
		}
		return tools, results
	},
	answer: func(call *toolCall) []object {
		item := object{"type": "message", "role": "assistant", "content": []object{{"type": "output_text", "text": lastWord}}}
		if call != nil {
			item = object{"type": "function_call", "call_id": call.id, "name": call.name, "arguments": string(call.args)}
			if call.namespace != "" {
				item["namespace"] = call.namespace
			}
		}
		response := object{"id": "scripted"}
		return []object{
			{"type": "response.created", "response": response},
			{"type": "response.output_item.done", "item": item},
			{"type": "response.completed", "response": response},
		}
	},
}

// chatAPI is OpenAI's chat completions.
var chatAPI = api{
	path: "/v1/chat/completions",
	read: func(request []byte) (tools []tool, results []string) {
		for _, offered := range items(request, "tools") {
			tools = append(tools, tool{name: rawjson.GetString(offered, "function", "name")})
		}
		for _, message := range items(request, "messages") {
			if rawjson.GetString(message, "role") == "tool" {
				results = append(results, textOf(message, "content"))
			}
		}
		return tools, results
	},
	answer: func(call *toolCall) []object {
		delta, reason := object{"role": "assistant", "content": lastWord}, "stop"
		if call != nil {
			function := object{"name": call.name, "arguments": string(call.args)}
			calls := []object{{"index": 0, "id": call.id, "type": "function", "function": function}}
			delta, reason = object{"role": "assistant", "tool_calls": calls}, "tool_calls"
		}
		return []object{{"id": "scripted", "choices": []object{{"index": 0, "delta": delta, "finish_reason": reason}}}}
	},
}

// geminiAPI is Google's.
var geminiAPI = api{
	path: ":streamGenerateContent",
	read: func(request []byte) (tools []tool, results []string) {
		for _, group := range items(request, "tools") {
			for _, offered := range items(group, "functionDeclarations") {
				tools = append(tools, tool{name: rawjson.GetString(offered, "name")})
			}
		}
		for _, message := range items(request, "contents") {
			for _, part := range items(message, "parts") {
				if response := rawjson.Get(part, "functionResponse", "response"); response != nil {
					results = append(results, textOf(response, "output")+textOf(response, "error"))
				}
			}
		}
		return tools, results
	},
	answer: func(call *toolCall) []object {
		part := object{"text": lastWord}
		if call != nil {
			part = object{"functionCall": object{"name": call.name, "args": call.args}}
		}
		return []object{{"candidates": []object{{"content": object{"role": "model", "parts": []object{part}}, "finishReason": "STOP"}}}}
	},
}
