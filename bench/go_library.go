// Writes data/go-library.tsv from the toolchain that runs it:
//
//	go run bench/go_library.go > data/go-library.tsv
//
// A row is an exported function or method of the standard library with its signature, or a type
// that one of them names with its layout. Rows are sorted, so that they are searched in place.
package main

import (
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"log"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
)

var rows = map[string]string{}

func spellAll(list *types.Tuple, isVariadic, hasNames bool) string {
	var parts []string
	for i := range list.Len() {
		part := spell(list.At(i).Type(), true)
		if isVariadic && i == list.Len()-1 {
			part = "..." + strings.TrimPrefix(part, "[]")
		}
		if name := list.At(i).Name(); hasNames && name != "" && name != "_" {
			part = name + ":" + part
		}
		parts = append(parts, part)
	}
	return "(" + strings.Join(parts, ",") + ")"
}

// The layout of a struct matters only where it is passed by value.
func spell(t types.Type, isByValue bool) string {
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		if t.Obj().Pkg() == nil {
			return t.Obj().Name()
		}
		if t.TypeArgs() != nil {
			return spell(t.Underlying(), isByValue)
		}
		name := t.Obj().Pkg().Path() + "." + t.Obj().Name()
		if _, isStruct := t.Underlying().(*types.Struct); rows[name] == "" && (isByValue || !isStruct) {
			rows[name] = "?"
			rows[name] = spell(t.Underlying(), true)
		}
		return name
	case *types.Pointer:
		return "*" + spell(t.Elem(), false)
	case *types.Slice:
		return "[]" + spell(t.Elem(), false)
	case *types.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), spell(t.Elem(), true))
	case *types.Map:
		return "map[" + spell(t.Key(), false) + "]" + spell(t.Elem(), false)
	case *types.Chan:
		return "chan " + spell(t.Elem(), false)
	case *types.Signature:
		return "func" + spellAll(t.Params(), t.Variadic(), false) + spellAll(t.Results(), false, false)
	case *types.Interface:
		if t.Empty() {
			return "any"
		}
		return "interface"
	case *types.Struct:
		var parts []string
		for i := range t.NumFields() {
			parts = append(parts, t.Field(i).Name()+":"+spell(t.Field(i).Type(), isByValue))
		}
		return "struct(" + strings.Join(parts, ",") + ")"
	default:
		return t.String()
	}
}

func add(name string, function *types.Func) {
	signature := function.Signature()
	if !function.Exported() || signature.TypeParams() != nil || rows[name] != "" {
		return
	}
	parameters := spellAll(signature.Params(), signature.Variadic(), true)
	if receiver := signature.Recv(); receiver != nil {
		own := spellAll(types.NewTuple(receiver), false, true)
		parameters = strings.Replace(own[:len(own)-1]+","+parameters[1:], ",)", ")", 1)
	}
	rows[name] = "func" + parameters + spellAll(signature.Results(), false, false)
}

func addPackage(library *types.Package) {
	for _, name := range library.Scope().Names() {
		switch object := library.Scope().Lookup(name).(type) {
		case *types.Func:
			add(library.Path()+"."+name, object)
		case *types.TypeName:
			named, isNamed := object.Type().(*types.Named)
			if !isNamed || named.TypeParams() != nil || !object.Exported() {
				continue
			}
			for method := range named.Methods() {
				receiver := name
				if _, isPointer := method.Signature().Recv().Type().(*types.Pointer); isPointer {
					receiver = "(*" + name + ")"
				}
				add(library.Path()+"."+receiver+"."+method.Name(), method)
			}
		}
	}
}

func main() {
	listing, err := exec.Command("go", "list", "-export", "-f", "{{.ImportPath}} {{.Export}}", "std").Output()
	if err != nil {
		log.Fatal(err)
	}
	files := map[string]string{}
	for line := range strings.Lines(string(listing)) {
		path, file, _ := strings.Cut(strings.TrimSpace(line), " ")
		files[path] = file
	}
	reader := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) {
		return os.Open(files[path])
	})
	for _, path := range slices.Sorted(maps.Keys(files)) {
		isForTools := strings.HasPrefix(path, "go/") || strings.HasPrefix(path, "testing")
		if files[path] == "" || isForTools || strings.Contains(path, "internal") || strings.Contains(path, "vendor") {
			continue
		}
		library, err := reader.Import(path)
		if err != nil {
			log.Fatal(err)
		}
		addPackage(library)
	}
	for _, name := range slices.Sorted(maps.Keys(rows)) {
		fmt.Printf("%s\t%s\n", name, rows[name])
	}
}
