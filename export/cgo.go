package export

import "context"

const cgoConstraint = "cgo && !purego"

func (e *exporter) cgo(ctx context.Context) error {
	constraint := "//go:build " + cgoConstraint + "\n\n"
	if err := e.addAssembly(ctx, constraint, func(system, isa string) string { return e.Stem() + "_" + system + "_" + isa + ".S" }); err != nil {
		return err
	}
	if err := e.addC(constraint); err != nil {
		return err
	}
	if err := e.addGoFile("_cgo.go", cgoConstraint, "go_cgo"); err != nil {
		return err
	}
	return e.addGoAPI("!cgo || purego")
}
