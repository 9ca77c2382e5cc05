// Package version names the build, for --version and for the files that record their origin.
package version

import "runtime/debug"

// release is the version of this source tree.
const release = "0.3.0"

// String returns the release and, if the build recorded one, the commit: "0.3.0+1a2b3c4".
func String() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" && len(setting.Value) >= 7 {
				return release + "+" + setting.Value[:7]
			}
		}
	}
	return release
}
