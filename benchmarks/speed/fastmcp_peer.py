"""fastmcp as a gateway: a proxy for each server, and a search over all tools.

Usage: fastmcp_peer.py CONFIG [http]
"""

import json
import socket
import sys
from pathlib import Path

from fastmcp import FastMCP
from fastmcp.server import create_proxy
from fastmcp.server.transforms.search import BM25SearchTransform


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port: int = probe.getsockname()[1]
        return port


def main(config: str, transport: str = "stdio") -> None:
    gateway = FastMCP("peer", transforms=[BM25SearchTransform()])
    servers = json.loads(Path(config).read_text())["mcpServers"]
    for name, server in servers.items():
        proxy = create_proxy({"mcpServers": {name: server}})
        gateway.mount(proxy, namespace=name)
    if transport == "stdio":
        gateway.run(show_banner=False)
        return
    port = free_port()
    gateway.run("http", host="127.0.0.1", port=port, show_banner=False)


if __name__ == "__main__":
    main(*sys.argv[1:])
