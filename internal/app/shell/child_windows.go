package shell

import "os"

var relayedSignals = []os.Signal{os.Interrupt}

// isFromKeyboard always holds: Windows sends Ctrl-C to every process of the console.
func isFromKeyboard(os.Signal) bool { return true }

// drain is never called, since pipes have no deadline here.
func drain(*os.File, []byte, func([]byte)) (isHeld bool) { return false }

func exitOf(state *os.ProcessState) exit { return exit{status: state.ExitCode()} }

func (e exit) repeat() int { return e.status }
