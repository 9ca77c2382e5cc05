module github.com/elephant-rmf/rmf/internal/kernel/_gen

go 1.27

require (
	github.com/elephant-rmf/rmf v0.0.0
	github.com/mmcloughlin/avo v0.6.0
	golang.org/x/tools v0.54.0
)

require (
	golang.org/x/mod v0.44.0 // indirect
	golang.org/x/sync v0.25.0 // indirect
	golang.org/x/sys v0.51.0 // indirect
	gonum.org/v1/gonum v0.18.0 // indirect
)

replace github.com/elephant-rmf/rmf => ../../..
