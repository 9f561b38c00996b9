"""Passes tool results through headroom, for the scorecard.

Each line of standard input is {"api", "payload", "intent"}, and is answered by
a line with the JSON string that a model would be sent.
"""

import json
import sys

from headroom import compress
from headroom.integrations.mcp import compress_tool_result

MODEL = "gpt-4"  # Its tokenizer is cl100k_base, like ours.


def as_conversation(payload: str, intent: str) -> str:
    """Uses the main function, whose query is what the user said."""
    function = {"name": "fetch", "arguments": "{}"}
    call = {"id": "1", "type": "function", "function": function}
    messages = [
        {"role": "user", "content": intent},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": payload},
    ]
    # By default the latest messages are spared, and this one is the latest.
    result = compress(messages, model=MODEL, protect_recent=0)
    return str(result.messages[-1]["content"])


def as_tool_result(payload: str, intent: str) -> str:
    """Uses the function that headroom offers to MCP hosts."""
    return str(compress_tool_result(payload, "fetch", user_query=intent))


def main() -> None:
    apis = {
        "compress": as_conversation,
        "compress_tool_result": as_tool_result,
    }
    replies, sys.stdout = sys.stdout, sys.stderr  # Libraries print, too.
    for line in sys.stdin:
        request = json.loads(line)
        reply = apis[request["api"]](request["payload"], request["intent"])
        print(json.dumps(reply), file=replies, flush=True)


if __name__ == "__main__":
    main()
