// Package testkit gives tests the outside tools. A missing tool fails the test.
package testkit

import (
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/whittle/whittle/internal/toolchain"
)

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Find returns a tool's path.
func Find(t testing.TB, tool toolchain.Tool) string {
	t.Helper()
	path, err := tool.Find("")
	Must(t, err)
	return path
}

// Compiler returns the driver for x86-64.
func Compiler(t testing.TB) toolchain.Compiler {
	t.Helper()
	compiler, err := toolchain.NewCompiler("", "x86_64")
	Must(t, err)
	return compiler
}

// Write creates a file, and the folders above it, and returns its path.
func Write(t testing.TB, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	Must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	Must(t, os.WriteFile(path, []byte(text), 0o644))
	return path
}

// Run runs a program in dir, and returns its standard output.
func Run(t testing.TB, dir, program string, args ...string) string {
	t.Helper()
	out, err := toolchain.Command{Path: program, Args: args, Dir: dir, Timeout: 3 * time.Minute}.Run(t.Context())
	if err != nil {
		t.Fatalf("%s %q: %v\n%s", program, args, err, out)
	}
	return string(out)
}

// Scale returns quick, or the number in the environment variable, with which `make soak` asks for more.
func Scale(variable string, quick int) int {
	if n, err := strconv.Atoi(os.Getenv(variable)); err == nil {
		return n
	}
	return quick
}
