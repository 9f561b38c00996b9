# The reference filesystem server, allowed to read this repository. Needs Node.js.
mcpServers:
  filesystem:
    command: npx
    args: [-y, "@modelcontextprotocol/server-filesystem@2026.8.31", .]
    cwd: ..
