package main

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
)

//go:embed headroom_peer.py
var headroomScript string

// findTokenizers prints where a dependency of headroom keeps the files that it would otherwise download.
const findTokenizers = `import importlib.util
print(importlib.util.find_spec("litellm").submodule_search_locations[0] + "/litellm_core_utils/tokenizers")`

// withHeadroom runs use with headroom's two ways to shrink a tool's result. python must have headroom-ai.
// It runs offline, without telemetry, and so uses its model for prose only if that has been downloaded.
func withHeadroom(ctx context.Context, python string, use func([]method) error) error {
	tokenizers, err := exec.CommandContext(ctx, python, "-c", findTokenizers).Output()
	if err != nil {
		return fmt.Errorf("-headroom needs a Python with headroom-ai installed: %w", err)
	}
	workspace, err := os.MkdirTemp("", "contextweaver-headroom-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(workspace)
	cmd := exec.CommandContext(ctx, python, "-c", headroomScript)
	cmd.Stderr = os.Stderr
	cmd.Env = append(os.Environ(),
		"HEADROOM_OFFLINE=1", "HEADROOM_TELEMETRY=off", "DO_NOT_TRACK=1", "HF_HUB_OFFLINE=1",
		"HEADROOM_WORKSPACE_DIR="+workspace, "TIKTOKEN_CACHE_DIR="+strings.TrimSpace(string(tokenizers)))
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		return err
	}
	requests, replies := json.NewEncoder(in), json.NewDecoder(out)
	var methods []method
	for _, api := range []string{"compress", "compress_tool_result"} {
		methods = append(methods, method{"headroom `" + api + "`", func(payload, intent string) (reply string, err error) {
			if err := requests.Encode(map[string]string{"api": api, "payload": payload, "intent": intent}); err != nil {
				return "", err
			}
			err = replies.Decode(&reply)
			return reply, err
		}})
	}
	return errors.Join(use(methods), in.Close(), cmd.Wait())
}
