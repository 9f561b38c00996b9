// Package version holds the [Name] and [Number] by which this build introduces itself.
package version

// Name is what the program calls itself to clients and servers.
const Name = "contextweaver"

// Number is set by the linker in release builds.
var Number = "0.1.0"
