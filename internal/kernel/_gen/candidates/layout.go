package main

import (
	exact "go/constant"
	"go/types"
	"slices"
	"strings"
	"sync"

	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
	"golang.org/x/tools/go/packages"
)

const targetPackage = "github.com/elephant-rmf/rmf/validate/particle"

var sizes = types.SizesFor("gc", "amd64")

var loadScope = sync.OnceValue(func() *types.Scope {
	loaded, err := packages.Load(&packages.Config{Mode: packages.LoadSyntax}, targetPackage)
	if err != nil {
		panic(err)
	}
	return loaded[0].Types.Scope()
})

// lookupConstant returns the value of one of the target's constants.
func lookupConstant(name string) int {
	value, _ := exact.Int64Val(loadScope().Lookup(name).(*types.Const).Val())
	return int(value)
}

// addressPath addresses a path such as "batch.assembly.source", given a pointer to its first part.
func addressPath(base reg.Register, path string) Mem {
	names := strings.Split(path, ".")
	fieldType, m := loadScope().Lookup(names[0]).Type(), Mem{Base: base}
	for _, name := range names[1:] {
		fields := slices.Collect(fieldType.Underlying().(*types.Struct).Fields())
		i := slices.IndexFunc(fields, func(f *types.Var) bool { return f.Name() == name })
		if i < 0 {
			panic("no field " + path)
		}
		fieldType, m.Disp = fields[i].Type(), m.Disp+int(sizes.Offsetsof(fields)[i])
	}
	return m
}
