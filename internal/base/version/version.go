// Package version names this build.
package version

// Name is what the program calls itself to clients and servers.
const Name = "contextweaver"

// Number is set by the linker in release builds.
var Number = "0.1.0"
