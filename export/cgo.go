package export

import "context"

const cgoConstraint = "cgo && !purego"

func (e *exporter) cgo(ctx context.Context) error {
	texts, err := e.assembly(ctx)
	if err != nil {
		return err
	}
	constraint := "//go:build " + cgoConstraint + "\n\n"
	for name, text := range texts {
		e.bundle.files[e.Stem()+"_"+name+"_amd64.S"] = []byte(constraint + text)
	}
	if err := e.addC(constraint); err != nil {
		return err
	}
	return e.addGo(cgoConstraint, "!cgo || purego", "_cgo.go", "go_cgo")
}
