#!/bin/sh
# Written by contextweaver. `contextweaver init --undo` removes it.
#
# Claude Code starts its shell tool's commands, its hooks and its MCP servers through this
# script, each as one argument. Only the first kind ends by noting its working directory.

firewall() {
	if [ -f "$2" ] && [ -x "$2" ]; then
		script=$1
		shift
		exec "$@" hook claude-code --shell "$script"
	fi
}

case $1 in
*"eval "*" && pwd -P >| "*)
	firewall "$1" 'contextweaver'
	exec "${SHELL:-bash}" -c "$1"
	;;
esac
exec /bin/sh -c "$1"
