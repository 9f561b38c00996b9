// Drives a gateway with the TypeScript SDK's client, and prints what it saw as JSON.
// Usage: node client.mjs stdio COMMAND ARGS... | http URL | sse URL
import process from "node:process";
import { URL } from "node:url";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { SSEClientTransport } from "@modelcontextprotocol/sdk/client/sse.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";

/**
 * @param {string[]} argv
 * @returns {import("@modelcontextprotocol/sdk/shared/transport.js").Transport}
 */
function transport([kind, target, ...args]) {
  if (kind === "stdio") return new StdioClientTransport({ command: target, args });
  if (kind === "sse") return new SSEClientTransport(new URL(target));
  return new StreamableHTTPClientTransport(new URL(target));
}

const client = new Client({ name: "testbed", version: "1" }, { capabilities: { elicitation: {} } });
client.setRequestHandler(ElicitRequestSchema, () => ({ action: "accept", content: { name: "Ada" } }));
await client.connect(transport(process.argv.slice(2)));

/** @type {number[]} */
const progress = [];

/**
 * @param {string} id
 * @param {Record<string, unknown>} args
 */
function execute(id, args) {
  const call = { name: "tool_execute", arguments: { tool_id: id, args } };
  return client.callTool(call, undefined, { onprogress: (step) => progress.push(step.progress) });
}

const question = { message: "Who?", requestedSchema: { type: "object", properties: {} } };
const seen = {
  tools: (await client.listTools()).tools.map((tool) => tool.name),
  waited: await execute("mock.wait", { steps: 5, progress: true }),
  asked: await execute("mock.ask", { method: "elicitation/create", params: question }),
  large: await execute("mock.say", { text: "all is well\n".repeat(5000) }),
  progress,
};
process.stdout.write(JSON.stringify(seen));
await client.close();
