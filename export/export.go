// Package export turns run folders into files to link. It proves each stored kernel again,
// and then the machine code that each format builds from it, before anything is written.
package export

import (
	"bytes"
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"github.com/whittle/whittle/asm"
	"github.com/whittle/whittle/asm/amd64"
	"github.com/whittle/whittle/internal/provenance"
)

// Options describe an export.
type Options struct {
	Runs   []string
	Format string
	// Package names the Go package or the Rust crate. If it is empty, the folder decides.
	Package string
	// Prefix goes before every function's name.
	Prefix string
	// OS is the system of the gas format. The other formats serve all three.
	OS  string
	Out string

	// Z3 is a path. CC names the C compiler, or is empty.
	Z3, CC string
}

// Bundle is an export that is proved and not yet written.
type Bundle struct {
	// Notes say which kernels were chosen, and Warnings what a user may not expect.
	Notes, Warnings []string

	dir, stem, prefix string
	files             map[string][]byte
}

// A stored kernel that does not prove is one of these.
var (
	ErrRefuted   = errors.New("is refuted")
	ErrUndecided = errors.New("could not be proved")
)

// exporter is one export under way. The templates read its exported fields and methods.
type exporter struct {
	Options
	Routines []*routine
	Sorts    []anySort
	// Functions are users' own. An export has those, or routines.
	Functions []*function
	// ISA is set in a part. mixed says that there are several.
	ISA    *asm.ISA
	mixed  bool
	bundle *Bundle
	// pending is the machine code that must still be proved.
	pending *[]obligation
}

var formats = map[string]func(e *exporter, ctx context.Context) error{
	"gas": (*exporter).gas, "go": (*exporter).goAssembly, "cgo": (*exporter).cgo, "rust": (*exporter).rust, "llvm": (*exporter).llvm,
}

var prefixPattern = regexp.MustCompile(`^([A-Za-z][A-Za-z0-9_]{0,63})?$`)

// Prepare builds and proves an export, and checks that it may be written.
func Prepare(ctx context.Context, o Options) (*Bundle, error) {
	o.Format, o.OS = strings.ToLower(o.Format), strings.ToLower(cmp.Or(o.OS, "linux"))
	switch {
	case functionFormats[o.Format] == nil:
		return nil, fmt.Errorf("unknown format %q: give --format, one of %s", o.Format, strings.Join(slices.Sorted(maps.Keys(functionFormats)), ", "))
	case !slices.ContainsFunc(systems, func(s system) bool { return s.Name == o.OS }):
		return nil, fmt.Errorf("unknown system %q: the systems are linux, darwin, windows", o.OS)
	case !prefixPattern.MatchString(o.Prefix):
		return nil, fmt.Errorf("the prefix %q is no valid identifier: use a letter, then up to 63 letters, digits and underscores", o.Prefix)
	}
	e := &exporter{Options: o, pending: new([]obligation)}
	e.bundle = &Bundle{dir: o.Out, prefix: o.Prefix, files: map[string][]byte{}}
	if err := e.choose(); err != nil {
		return nil, err
	}
	steps := []func(*exporter, context.Context) error{
		(*exporter).namePackage, (*exporter).proveStored, (*exporter).arrange, formats[o.Format], (*exporter).proveBuilt, (*exporter).checkClashes,
	}
	switch e.bundle.stem = e.Stem(); {
	case e.Functions != nil && e.Routines != nil:
		return nil, errors.New("functions and task kernels go into files of their own: export each kind by itself; they can share a folder")
	case e.Functions != nil:
		steps = []func(*exporter, context.Context) error{(*exporter).namePackage, (*exporter).proveFunctions, functionFormats[o.Format], (*exporter).checkClashes}
	case formats[o.Format] == nil:
		return nil, errors.New("the inline format is for your own functions: for tasks use gas, whose batch forms avoid the call")
	}
	for _, step := range steps {
		if err := step(e, ctx); err != nil {
			return nil, err
		}
	}
	return e.bundle, e.bundle.checkOwnership()
}

// Stem starts the name of every file. It holds the prefix, so that two exports can share a folder.
func (e *exporter) Stem() string {
	kind := map[bool]string{true: "ir", false: "kernels"}[e.Format == "llvm"]
	if e.Functions != nil {
		kind = cmp.Or(map[string]string{"inline": "inline", "llvm": "functions_ir"}[e.Format], "functions")
	}
	return strings.ReplaceAll("whittle_"+strings.ToLower(strings.Trim(e.Prefix, "_"))+"_"+kind, "__", "_")
}

// command leaves out the folders above each run, so that the output is the same wherever it is made.
func (e *exporter) command() string {
	args := []string{"whittle", "export"}
	for _, run := range e.Runs {
		if absolute, err := filepath.Abs(run); err == nil {
			run = absolute
		}
		args = append(args, filepath.Base(run))
	}
	args = append(args, "--format", e.Format)
	for _, flag := range [][2]string{{"--package", e.Package}, {"--prefix", e.Prefix}, {"--os", map[bool]string{true: e.OS}[e.Format == "gas"]}} {
		if flag[1] != "" {
			args = append(args, flag[:]...)
		}
	}
	return provenance.Command(args)
}

// notice opens every file: where it came from, what is proved, and what it needs.
func (e *exporter) notice(proved ...string) []string {
	lines := slices.Concat([]string{provenance.Generated(), "Command: " + e.command(), ""}, proved, []string{""})
	for _, r := range e.Routines {
		var choices []string
		for _, v := range r.Variants {
			choices = append(choices, fmt.Sprintf("%s (needs %s; found by %s)", v.Level.Name, cmp.Or(strings.Join(v.needs, " "), "nothing"), v.foundBy()))
		}
		if e.Format == "llvm" {
			choices = nil
		}
		lines = append(lines, fmt.Sprintf("%s: %s.", r.Symbol(), strings.Join(append(choices, "portable code (network found by "+r.networkBy+")"), ", else ")))
	}
	for _, f := range e.Functions {
		for _, v := range f.Variants {
			lines = append(lines, fmt.Sprintf("%s for %s: needs %s; found by %s.", f.Name, v.ISA.Name, cmp.Or(strings.Join(v.Needs, " "), "nothing"), v.result.Kernel.FoundBy))
		}
	}
	if slices.ContainsFunc(e.Routines, func(r *routine) bool { return len(r.on(amd64.ISA).Loops) > 0 }) && e.Format != "llvm" {
		lines = append(lines, "A column form needs what its name says: x86-64-v3 for avx2, and x86-64-v4 for avx512.")
	}
	return lines
}

// testedOnly says what no proof covers.
const testedOnly = "Tested, not proved: the choice by CPU, loops of more than one turn, the portable code, argsorts and sorts of any length."

func lineComment(mark string, lines []string) string {
	var b strings.Builder
	for _, line := range lines {
		b.WriteString(strings.TrimSpace(mark+" "+line) + "\n")
	}
	return b.String()
}

//go:embed templates
var templateFiles embed.FS

var templates = template.Must(template.ParseFS(templateFiles, "templates/*"))

func (e *exporter) render(name string) (string, error) {
	var out bytes.Buffer
	err := templates.ExecuteTemplate(&out, name+".tmpl", e)
	return out.String(), err
}

// add renders a template into a file, after its opening.
func (e *exporter) add(file, opening, name string) error {
	text, err := e.render(name)
	e.bundle.files[file] = []byte(opening + text)
	return err
}
