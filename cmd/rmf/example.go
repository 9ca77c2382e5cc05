package main

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/elephant-rmf/rmf/cmd/rmf/internal/output"
	"github.com/elephant-rmf/rmf/examples"
)

type exampleCommand struct {
	Name string `arg:"" optional:"" help:"Name of the example. Without one, list them."`
}

func (exampleCommand) Help() string {
	return `Examples:

  rmf example
  rmf example adaptation > model.toml`
}

func (c *exampleCommand) Run(ctx context.Context, con *console) error {
	text, err := c.formatOutput()
	if err != nil {
		return err
	}
	_, err = io.WriteString(output.NewFileTransaction(ctx, con.stdout).CreateMain("", ""), text)
	return err
}

// formatOutput returns the example, or a list of all examples with their first lines.
func (c *exampleCommand) formatOutput() (string, error) {
	if c.Name != "" {
		return examples.ReadText(c.Name)
	}
	var list strings.Builder
	for _, name := range examples.ListNames() {
		text, err := examples.ReadText(name)
		if err != nil {
			return "", err
		}
		summary, _, _ := strings.Cut(text, "\n")
		fmt.Fprintf(&list, "%-12s %s\n", name, strings.Trim(summary, "# \r"))
	}
	return list.String(), nil
}
