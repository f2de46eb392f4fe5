package export

import "context"

// RustNetwork is the routine's portable code in Rust.
func (e *exporter) RustNetwork(r *routine) string {
	return r.network.Statements(r.Task.N, "    let v%d = a[%[1]d];", "    let (v%d, v%d) = (v%[1]d.min(v%[2]d), v%[1]d.max(v%[2]d));", "    a[%d] = v%[1]d;")
}

func (e *exporter) rust(ctx context.Context) error {
	texts, err := e.assembly(ctx)
	if err != nil {
		return err
	}
	for name, text := range texts {
		e.bundle.files["src/"+name+"_amd64.s"] = []byte(text)
	}
	if err := e.add("Cargo.toml", lineComment("#", e.wrapperNotice()), "rust_manifest"); err != nil {
		return err
	}
	return e.add("src/lib.rs", lineComment("//", e.wrapperNotice()), "rust_lib")
}
