package spec

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/whittle/whittle/internal/lift"
	"github.com/whittle/whittle/internal/signature"
	"github.com/whittle/whittle/verifier"
)

// AssumeSuffix ends the name of a function's precondition.
const AssumeSuffix = "_assume"

// Identifier matches the names that Whittle will write into C and assembly.
var Identifier = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]{0,127}$`)

// Source is a function in a user's file.
type Source struct {
	Path string
	// Symbol may be empty if the file has one global function.
	Symbol string
	Loader verifier.Loader
	// Lenient takes the only global function, if there is none of that name.
	Lenient bool
}

// Compiled is a function as machine code.
type Compiled struct {
	Program *lift.Program
	// Assume is its precondition, or nil. AssumeBits is the width of its result, where no debug information says.
	Assume     *lift.Program
	AssumeBits int
	// CFlags are the flags that it was compiled with, if it is C.
	CFlags []string
}

// IsC reports whether the file is C.
func (s Source) IsC() bool { return strings.EqualFold(filepath.Ext(s.Path), ".c") }

// Compile reads the function. C is compiled at -O3, without vectors if those are beyond the instruction table.
func (s Source) Compile(ctx context.Context) (Compiled, error) {
	own := s.Loader.CFlags
	if s.IsC() {
		s.Loader.CFlags = slices.Concat([]string{"-O3", "-fbuiltin"}, own)
	}
	c, err := s.compile(ctx)
	if err != nil && s.IsC() && strings.Contains(err.Error(), "unsupported instruction") {
		s.Loader.CFlags = slices.Concat(s.Loader.CFlags, NoVectors)
		if again, againErr := s.compile(ctx); againErr == nil {
			return again, nil
		}
	}
	if err != nil && s.IsC() && strings.Contains(err.Error(), "calls are not supported") {
		err = fmt.Errorf("%w; a builtin is a call too, unless --cflags allows its instruction", err)
	}
	return c, err
}

// NoVectors are the flags that keep gcc and clang from vectorizing.
var NoVectors = []string{"-fno-tree-vectorize", "-fno-tree-slp-vectorize"}

func (s Source) compile(ctx context.Context) (c Compiled, err error) {
	object, err := s.object(ctx)
	if err != nil {
		return c, err
	}
	all := object.Functions()
	mains := slices.DeleteFunc(slices.Clone(all), func(name string) bool {
		return strings.HasSuffix(name, AssumeSuffix) && slices.Contains(all, strings.TrimSuffix(name, AssumeSuffix))
	})
	if len(mains) == 1 {
		s.Symbol = cmp.Or(s.Symbol, mains[0])
	}
	if s.IsC() {
		kept := s.keeping(ctx, s.Symbol, s.Symbol+AssumeSuffix)
		if kept == nil {
			kept = s.keeping(ctx, s.Symbol)
		}
		c.CFlags, object = s.Loader.CFlags, cmp.Or(kept, object)
	}
	if s.Lenient && len(mains) == 1 && !object.Defines(s.Symbol) {
		s.Symbol = mains[0]
	}
	if c.Program, err = object.Program(s.Symbol); err == nil && object.Defines(s.Symbol+AssumeSuffix) {
		c.Assume, err = object.Program(s.Symbol + AssumeSuffix)
	}
	if err != nil {
		return c, fmt.Errorf("%s: %w", s.Path, err)
	}
	return c, nil
}

func (s Source) object(ctx context.Context) (*lift.Object, error) {
	data, err := s.Loader.Object(ctx, s.Path)
	if err != nil {
		return nil, err
	}
	object, err := lift.Open(s.Loader.ISA, data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.Path, err)
	}
	return object, nil
}

// keeping compiles the file so that the named functions are there under the C convention, even if they are
// static or inline. It returns nil if the file lacks one of them.
func (s Source) keeping(ctx context.Context, names ...string) *lift.Object {
	if !Identifier.MatchString(names[0]) {
		return nil
	}
	dir, err := os.MkdirTemp("", "whittle-")
	if err != nil {
		return nil
	}
	defer os.RemoveAll(dir)
	var text string
	for i, name := range names {
		text += fmt.Sprintf("extern __typeof__(%s) %[1]s;\n__attribute__((used)) static __typeof__(%[1]s) *const whittle_kept%d = %[1]s;\n", name, i)
	}
	file, err := filepath.Abs(s.Path)
	s.Path, s.Loader.CFlags = filepath.Join(dir, "kept.c"), slices.Concat(s.Loader.CFlags, []string{"-w", "-include", file})
	if err != nil || os.WriteFile(s.Path, []byte(text), 0o600) != nil {
		return nil
	}
	object, _ := s.object(ctx)
	return object
}

// Signature reads the function's type from the debug information.
func (c Compiled) Signature() (signature.Signature, error) { return signatureOf(c.Program) }

func signatureOf(p *lift.Program) (s signature.Signature, err error) {
	if data, dwarfErr := p.Object().DWARF(); dwarfErr != nil {
		err = signature.ErrUnknown
	} else {
		s, err = signature.FromDWARF(data, p.Symbol)
	}
	if err != nil {
		return s, fmt.Errorf("%s: %s: %w", p.Where(p.Entry), p.Symbol, err)
	}
	return s, nil
}

// ChooseSignature returns the stated signature, or else that of the debug information.
func ChooseSignature(stated string, c Compiled) (signature.Signature, error) {
	if stated != "" {
		return signature.Parse(stated)
	}
	return c.Signature()
}
