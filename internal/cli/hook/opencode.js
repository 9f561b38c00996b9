// Written by contextweaver. `contextweaver init --undo` removes it.
//
// It hands the results of opencode's shell and search tools to `contextweaver hook opencode`.
// If anything goes wrong, the result stays as it is.
import { execFile } from "node:child_process";

const [program, ...flags] = ["contextweaver"];
const tools = ["bash", "grep", "glob"];
const options = { timeout: 30_000, maxBuffer: 64 << 20, windowsHide: true };

/**
 * Resolves to what the hook prints, which is nothing if it leaves the result alone.
 * @param {object} message
 * @returns {Promise<string>}
 */
function ask(message) {
  return new Promise((resolve, reject) => {
    const hook = execFile(program, [...flags, "hook", "opencode"], options, (error, stdout) =>
      error ? reject(error) : resolve(stdout),
    );
    hook.stdin?.on("error", reject).end(JSON.stringify(message));
  });
}

/** @param {{directory: string}} project */
export const Contextweaver = async ({ directory }) => ({
  /**
   * @param {{tool: string, args: object}} call
   * @param {{output: string, metadata: object}} result
   */
  "tool.execute.after": async ({ tool, args }, result) => {
    if (!tools.includes(tool)) return;
    try {
      const { exit, truncated, outputPath } = /** @type {Record<string, unknown>} */ (result.metadata ?? {});
      const reply = await ask({ directory, tool, args, output: result.output, metadata: { exit, truncated, outputPath } });
      if (reply) result.output = JSON.parse(reply).output;
    } catch {
      // The model gets opencode's own result.
    }
  },
});
