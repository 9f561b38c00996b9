// Lists a gateway's tools with the TypeScript SDK's client, which refuses a list for any flaw, and
// prints their names as JSON. Given a tool and its arguments, it also runs that as a task.
// Usage: node strict.mjs URL [TOOL ARGUMENTS]
import process from "node:process";
import { URL } from "node:url";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";

const [url, name, args] = process.argv.slice(2);
const client = new Client({ name: "testbed", version: "1" }, { capabilities: { elicitation: {} } });
client.setRequestHandler(ElicitRequestSchema, () => ({ action: "accept", content: { interpretation: "the snake" } }));
await client.connect(new StreamableHTTPClientTransport(new URL(url)));

const tools = (await client.listTools()).tools.map((tool) => tool.name);
const steps = [];
let result;
if (name) {
  for await (const message of client.experimental.tasks.callToolStream({ name, arguments: JSON.parse(args) })) {
    if (message.type === "error") throw message.error;
    if (message.type === "result") result = message.result;
    steps.push(message.type);
  }
}
process.stdout.write(JSON.stringify({ tools, steps, result }));
await client.close();
