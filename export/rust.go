package export

import (
	"context"
	"fmt"
	"strings"

	"github.com/whittle/whittle/asm"
	"github.com/whittle/whittle/internal/network"
	"github.com/whittle/whittle/task"
)

// RustType is a type's name in the crate.
func (*exporter) RustType(of task.Type) string {
	if of == task.KV32 {
		return "Kv32"
	}
	return of.String()
}

var rustLanguage = network.Language{
	Load: func(of task.Type, wire int, place string) string {
		return fmt.Sprintf("    let v%d = key_%s(%s);", wire, of, place)
	},
	Store: func(of task.Type, wire int, place string) string {
		return fmt.Sprintf("    %s = value_%s(v%d);", place, of, wire)
	},
	Exchange: func(_ task.Type, low, high int, least, most bool) string {
		statement := "let (v%d, v%d) = (v%[1]d.min(v%[2]d), v%[1]d.max(v%[2]d));"
		if !most {
			statement = "let v%[1]d = v%[1]d.min(v%[2]d);"
		} else if !least {
			statement = "let v%[2]d = v%[1]d.max(v%[2]d);"
		}
		return fmt.Sprintf("    "+statement, low, high)
	},
	Switch: "    match a.len() {", Case: "    %d => {\n%s    }", Default: "    _ => {}\n    }",
}

// RustNetwork is the routine's portable code in Rust, and RustColumns that for row i of its columns.
func (*exporter) RustNetwork(r *routine) string { return r.statements(rustLanguage) }

func (*exporter) RustColumns(r *routine) string { return r.columnStatements(rustLanguage, "c#[i]") }

// RustCfg is the attribute for code that uses an ISA's assembly.
func (e exporter) RustCfg(isa *asm.ISA) string {
	var tests []string
	e.ISA = isa
	for _, s := range e.Systems() {
		tests = append(tests, fmt.Sprintf("target_os = %q", s.Rust))
	}
	return fmt.Sprintf(`#[cfg(all(target_arch = %q, target_pointer_width = "64", target_endian = "little", any(%s), not(feature = "portable")))]`, isa.GNUName, strings.Join(tests, ", "))
}

func (e *exporter) rust(ctx context.Context) error {
	if err := e.addAssembly(ctx, "", func(system, isa string) string { return "src/" + system + "_" + isa + ".s" }); err != nil {
		return err
	}
	if err := e.add("Cargo.toml", lineComment("#", e.wrapperNotice()), "rust_manifest"); err != nil {
		return err
	}
	return e.add("src/lib.rs", lineComment("//", e.wrapperNotice()), "rust_lib")
}
