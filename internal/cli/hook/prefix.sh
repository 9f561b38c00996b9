#!/bin/bash -p
# Written by contextweaver. `contextweaver init --undo` removes it.
#
# Claude Code starts its shell tool's commands, its hooks and its MCP servers through this
# script, each as one argument. It sets no variable, since the command might inherit that.
# Unlike some sh, bash passes on variables with names such as api-key; with -p it reads no file.

# Only a command of the shell tool ends by noting its working directory.
case $1 in
*"eval "*" pwd -P >| "*) ;;
*)
	# A hook is written for sh. A server, which is not given CLAUDE_PID, is only quoted words.
	if [ -n "$BASH" ] && [ -z "$CLAUDE_PID" ]; then
		exec "$BASH" -p -c "$1"
	fi
	exec /bin/sh -c "$1"
	;;
esac

case ${SHELL##*/} in
*bash* | *zsh*) set -- "$SHELL" "$1" ;;
*) set -- bash "$1" ;;
esac

if [ -x "$(command -v PROGRAM)" ]; then
	exec COMMAND hook claude-code --shell "$1" -- "$2"
fi
exec "$1" -c "$2"
