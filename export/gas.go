package export

import (
	"context"
	"slices"
	"strings"

	"github.com/whittle/whittle/asm"
	"github.com/whittle/whittle/asm/amd64"
	"github.com/whittle/whittle/internal/network"
	"github.com/whittle/whittle/internal/provenance"
	"github.com/whittle/whittle/task"
)

// system is an operating system, as assembly sees it.
type system struct {
	Name, Rust string
	container  asm.Container
	convention *asm.Convention
	macro      string
	proved     string
}

var systems = []system{
	{"linux", "linux", asm.ELF, amd64.ISA.C, "__ELF__", "Each kernel was assembled and proved as it stands, and each loop for one turn."},
	{"darwin", "macos", asm.MachO, amd64.ISA.C, "__APPLE__", "The same instructions were assembled as ELF and proved, each loop for one turn. Not run on macOS."},
	{"windows", "windows", asm.COFF, amd64.Windows, "_WIN32", "The same instructions were assembled as ELF and proved, each loop for one turn. Not run on Windows."},
}

// Systems lists the systems that the export has assembly for.
func (e *exporter) Systems() []system {
	return slices.DeleteFunc(slices.Clone(systems), func(s system) bool { return e.Format == "gas" && s.Name != e.OS })
}

// HasAssembly is the preprocessor's test for those systems.
func (e *exporter) HasAssembly() string {
	if e.Format == "cgo" {
		return "(defined(__linux__) || defined(__APPLE__) || defined(_WIN32))"
	}
	return "defined(" + e.Systems()[0].macro + ")"
}

// C is the routine's name in C.
func (e *exporter) C(r *routine) string { return e.Prefix + r.Task.Symbol() }

// CNetwork is the routine's portable code in C, and CColumns that for row i of its columns.
func (e *exporter) CNetwork(r *routine) string { return r.network.C(r.Task) }

func (e *exporter) CColumns(r *routine) string { return r.columnStatements(network.C, "c#[i]") }

// These spell a type in C.

func (*exporter) CTypes(of task.Type) string             { return network.CTypes(of) }
func (*exporter) CHelpers(of task.Type) string           { return network.CHelpers(of) }
func (*exporter) CKey(of task.Type, place string) string { return network.CKey(of, place) }

func (e *exporter) symbol(b built) string {
	return e.C(b.routine) + strings.TrimSuffix("_"+strings.ToLower(string(b.shape)), "_") + "_" + b.level.Name
}

// assembly returns the GNU assembly for each system, and queues a proof for each convention.
func (e *exporter) assembly(ctx context.Context) (map[string]string, error) {
	texts, proved := map[string]string{}, map[*asm.Convention]bool{}
	for _, s := range e.Systems() {
		functions, err := e.build(s.convention)
		if err != nil {
			return nil, err
		}
		write := func(container asm.Container) string {
			source := asm.Source{ISA: amd64.ISA, Container: container, Embedded: e.Format == "rust"}
			source.Comment(e.notice(provenance.Proved(s.convention), s.proved, "Call a kernel only on a CPU that has what it needs, and a loop only with a count above zero.")...)
			for _, b := range functions {
				source.Function(e.symbol(b), b.function)
			}
			return source.String()
		}
		if texts[s.Name] = write(s.container); proved[s.convention] {
			continue
		}
		proved[s.convention] = true
		object, err := e.Compiler.Compile(ctx, "export.s", write(asm.ELF))
		if err == nil {
			err = e.require(object, functions, e.symbol)
		}
		if err != nil {
			return nil, err
		}
	}
	return texts, nil
}

func (e *exporter) wrapperNotice() []string {
	return e.notice("Proved by Z3 on the machine code: each assembly kernel, and each loop for one turn.", testedOnly)
}

// addC adds the header, and the C file with the dispatch and the portable code.
func (e *exporter) addC(constraint string) error {
	declarations, err := e.render("c_header")
	if err != nil {
		return err
	}
	e.bundle.files[e.Stem()+".h"] = []byte(provenance.Header(e.wrapperNotice(), e.Stem()+"_h", declarations))
	return e.add(e.Stem()+".c", constraint+asm.BlockComment(e.wrapperNotice()...), "c_source")
}

func (e *exporter) gas(ctx context.Context) error {
	texts, err := e.assembly(ctx)
	if err != nil {
		return err
	}
	e.bundle.files[e.Stem()+"_amd64.s"] = []byte(texts[e.OS])
	if e.OS != "linux" {
		e.bundle.Warnings = append(e.bundle.Warnings, "code for "+e.OS+" is proved, but Whittle's tests only assemble it: it has not been run there")
	}
	return e.addC("")
}

// Upper is for the names of macros.
func (*exporter) Upper(s string) string { return strings.ToUpper(s) }
