// Package version names this build of Whittle.
package version

import "runtime/debug"

// stamped is set by the Makefile, from git.
var stamped string

// String is the release, the module version that `go install` fetched, or "devel".
func String() string {
	if stamped != "" {
		return stamped
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}
