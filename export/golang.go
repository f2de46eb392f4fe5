package export

import (
	"context"
	"fmt"
	"go/format"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/whittle/whittle/asm/amd64"
	"github.com/whittle/whittle/internal/provenance"
	"github.com/whittle/whittle/internal/toolchain"
)

const goConstraint = "amd64 && gc && !purego"

// addGo adds the files of the Go API: the fast path under one constraint, and the portable one under its complement.
func (e *exporter) addGo(fast, portable, fastFile, fastTemplate string) error {
	for _, file := range []struct{ suffix, constraint, template string }{
		{".go", "", "go_api"}, {fastFile, fast, fastTemplate}, {"_portable.go", portable, "go_portable"}, {"_test.go", "", "go_test"},
	} {
		name := e.Stem() + file.suffix
		if err := e.add(name, e.goOpening(file.constraint)+"package "+e.Package+"\n\n", file.template); err != nil {
			return err
		}
		var err error
		if e.bundle.files[name], err = format.Source(e.bundle.files[name]); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

func (e *exporter) goOpening(constraint string) string {
	opening := lineComment("//", e.wrapperNotice()) + "\n"
	if constraint != "" {
		opening += "//go:build " + constraint + "\n\n"
	}
	return opening
}

func (e *exporter) goSymbol(b built) string {
	return "whittle" + e.Go(b.routine) + string(b.shape) + strings.ToUpper(b.level.Name)
}

func (e *exporter) goAssembly(ctx context.Context) error {
	functions, err := e.build(amd64.Go)
	if err != nil {
		return err
	}
	var source amd64.GoSource
	for _, b := range functions {
		source.Function(e.goSymbol(b), b.function, goArgs(b.routine, b.shape)...)
	}
	opening := lineComment("//", e.notice(provenance.Proved(amd64.Go), "That is for each kernel in a linked Linux program, and each loop for one turn."))
	if err := e.add(e.Stem()+"_amd64.s", opening+"\n//go:build "+goConstraint+"\n\n#include \"textflag.h\"\n"+source.String(), "go_cpuid"); err != nil {
		return err
	}
	if err := e.addGo(goConstraint, "!amd64 || !gc || purego", "_amd64.go", "go_stubs"); err != nil {
		return err
	}
	program, err := e.linkGo(ctx, functions)
	if err != nil {
		return err
	}
	return e.require(program, functions, func(b built) string { return "probe/kernels." + e.goSymbol(b) + ".abi0" })
}

// linkGo builds the package into a Linux program. Go's objects are not ELF, and its assembler
// may change instructions, so only a linked program shows what will run.
func (e *exporter) linkGo(ctx context.Context, functions []built) ([]byte, error) {
	tool, err := toolchain.Go.Find("")
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "whittle-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	keep := "package " + e.Package + "\n\nvar WhittleKeep = []interface{}{\n"
	for _, b := range functions {
		keep += e.goSymbol(b) + ",\n"
	}
	probe := &Bundle{dir: dir, files: map[string][]byte{
		"go.mod":          []byte("module probe\n\ngo 1.21\n"),
		"main.go":         []byte("package main\n\nimport k \"probe/kernels\"\n\nfunc main() { println(k.WhittleKeep[len(k.WhittleKeep)-1]) }\n"),
		"kernels/keep.go": []byte(keep + "}\n"),
	}}
	for name, data := range e.bundle.files {
		probe.files["kernels/"+name] = data
	}
	for name, data := range probe.files { // a package named main cannot be imported
		if strings.HasPrefix(name, "kernels/") {
			probe.files[name] = []byte(strings.Replace("\n"+string(data), "\npackage "+e.Package+"\n", "\npackage kernels\n", 1))
		}
	}
	if err := probe.writeFiles(); err != nil {
		return nil, err
	}
	if _, err := (toolchain.Command{
		Path: tool, Args: []string{"build", "-buildmode=exe", "-ldflags=-w", "-o", "probe", "."}, Dir: dir, Timeout: 5 * time.Minute,
		Env: []string{"GOOS=linux", "GOARCH=amd64", "GOAMD64=v1", "CGO_ENABLED=0", "GOFLAGS=-buildvcs=false", "GOWORK=off", "GO111MODULE=on"},
	}).Run(ctx); err != nil {
		return nil, fmt.Errorf("cannot build the Go package, which needs Go 1.21 or later: %w", err)
	}
	return os.ReadFile(filepath.Join(dir, "probe"))
}
