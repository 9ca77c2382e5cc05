package table

import (
	"fmt"
	"strings"
	"testing"
)

// formatEdges reads a file, and returns each edge as source>target:weight.
func formatEdges(t *testing.T, fileName, text string) (string, error) {
	t.Helper()
	var edges []string
	nodes := new(NodeSet)
	err := Read(writeTemporaryFile(t, fileName, text), nodes.ListColumns(), func(row []float64) error {
		edges = append(edges, fmt.Sprintf("%s>%s:%v", nodes.Names[int(row[0])], nodes.Names[int(row[1])], row[2]))
		return nil
	})
	return strings.Join(edges, " "), err
}

func TestNodesAreNumberedInRowOrder(t *testing.T) {
	t.Parallel()
	for fileName, text := range map[string]string{
		"e.csv":  "source,target\na,7\n007,c\n7,1000000\n1000000,a",
		"e.json": `{"source": ["a", "007", "7", "1000000"], "target": [7, "c", 1e6, "a"]}`,
	} {
		var indices []float64
		nodes := new(NodeSet)
		err := Read(writeTemporaryFile(t, fileName, text), nodes.ListColumns(), func(row []float64) error {
			indices = append(indices, row[:2]...)
			return nil
		})
		if actual := fmt.Sprint(nodes.Names, indices); err != nil || actual != "[a 7 007 c 1000000] [0 1 2 3 1 4 4 0]" {
			t.Errorf("%s: actual %s, %v", fileName, actual, err)
		}
	}
}

func TestSpacesDoNotDistinguishNodes(t *testing.T) {
	t.Parallel()
	for fileName, text := range map[string]string{
		"e.csv":  "source,target\nL 4,b\u00a0\n\ufeffb\u200b,\u00a0L\u00a04",
		"e.json": `{"source": ["L\u00a04", "b\u00a0"], "target": [" b", "\u202fL 4"]}`,
	} {
		if actual, err := formatEdges(t, fileName, text); err != nil || actual != "L 4>b:NaN b>L 4:NaN" {
			t.Errorf("%s: actual %q, %v", fileName, actual, err)
		}
	}
	_, err := formatEdges(t, "e.csv", "source,target\na,b\nb\xa0,a") // a no-break space in Windows-1252
	expectInputError(t, err, "e.csv:3: source = \"b\ufffd\" has a byte that is not UTF-8")
}

func TestEdgesWithoutHeader(t *testing.T) {
	t.Parallel()
	for _, text := range []string{
		"3 2 0.5\n2 1 1", "% from, to\n3\t2\t0,5\n\n2\t1\t1\n", "3, 2, 0.5\n2, 1, 1", "3;2;0,5\n;;\n2;1;1", `"3","2","0.5"` + "\n2,1,1",
		"# weight in nS\n3 2 {'kind': 'a', 'weight': 0.5}\n2 1 {}", `3,2,"{'weight': 0.5, 'delay': 2}"` + "\n2,1,{'delay': 2}",
	} {
		if actual, err := formatEdges(t, "e.txt", text); err != nil || actual != "3>2:0.5 2>1:1" {
			t.Errorf("%q: actual %v, %v", text, actual, err)
		}
	}
}

func TestTupleNodes(t *testing.T) {
	t.Parallel()
	const grid = "(0, 0)>(0, 1):1 (0, 1)>(1, 1):1"
	for text, expected := range map[string]string{
		"(0, 0) (0, 1) {}\n(0, 1) (1, 1) {'weight': 1}": grid,
		"(0, 0) (0, 1)\n(0, 1) (1, 1)":                  grid,
		"(0, 0) (0, 1) 1\n(0, 1) (1, 1) 1.0":            grid,
		"(0, 0),(0, 1),{}\n(0, 1),(1, 1),{}":            grid,
		"(0, 0), (0, 1)\n(0, 1), (1, 1)":                grid,
		"(0, 0)\t(0, 1)\n(0, 1)\t(1, 1)":                grid,
		"((0, 1), 'a') 7 {}":                            "((0, 1), 'a')>7:1",
		"(a b(c {}":                                     "(a>b(c:1",
	} {
		if actual, err := formatEdges(t, "e.txt", text); err != nil || actual != expected {
			t.Errorf("%q: actual %s, %v; expected %s", text, actual, err, expected)
		}
	}
}

func TestNamesWithSpacesInEdgeList(t *testing.T) {
	t.Parallel()
	for _, text := range []string{"Area one V2 {}", "V1 V2 {}\nArea one V2 {}"} {
		_, err := formatEdges(t, "e.txt", text)
		expectInputError(t, err, "if names contain spaces, quote them")
	}
}

func TestTitleAboveEdgeList(t *testing.T) {
	t.Parallel()
	_, err := formatEdges(t, "e.txt", "The areas of one brain\nV1 V2 {}")
	expectInputError(t, err, "without a header, every line must be an edge")
}

func TestUnitsRowInUnweightedEdges(t *testing.T) {
	t.Parallel()
	for rows, expectsError := range map[string]bool{
		"from,to\n1,2\n2,3":           true,
		"id,id\na,b":                  true,
		"(pre),(post)\na,b":           true,
		"-,--\na,b":                   true,
		"a,b":                         false,
		"a,b\nc,d":                    false,
		"a,b\n1,2\n2,a":               false,
		"a,a\na,b":                    false,
		`"(0, 0)","(0, 1)"` + "\nc,d": false,
	} {
		_, err := formatEdges(t, "e.csv", "source,target\n"+rows)
		if (err != nil) != expectsError || err != nil && !strings.Contains(err.Error(), "row of units") {
			t.Errorf("%q: error %v, expected a units error: %t", rows, err, expectsError)
		}
	}
}
