package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"runtime/debug"

	"github.com/elephant-rmf/rmf/cmd/rmf/internal/engine"
	"github.com/elephant-rmf/rmf/cmd/rmf/internal/modelfile"
	"github.com/elephant-rmf/rmf/cmd/rmf/internal/output"
	"github.com/elephant-rmf/rmf/cmd/rmf/internal/version"
	"github.com/elephant-rmf/rmf/internal/fault"
)

type runCommand struct {
	Result string `placeholder:"FILE" help:"Write the statistics, the remarks and the error to a JSON file, also if the command fails."`
	Tables string `placeholder:"DIR" help:"Write each table whose member is true, such as out or density, to an .npz file in this directory."`
}

func (runCommand) Help() string {
	return `It reads one JSON object from standard input. Its members are "command", "model" (a path, or an object of model keys), the flags of that command with _ for -, and further model keys. Outputs and exit statuses are those of the command.

Examples:

  echo '{"command": "solve", "eta": 0.4, "until": 300, "out": "curve.npz"}' | rmf run
  rmf run --result result.json < request.json`
}

// runResult is the content of --result.
type runResult struct {
	Version string              `json:"version"`
	Stats   map[string]*float64 `json:"stats"` // null for a value that is not finite
	Remarks []string            `json:"remarks"`
	Tables  map[string]string   `json:"tables,omitempty"`
	Error   string              `json:"error,omitempty"`
}

func (c *runCommand) Run(ctx context.Context, con *console) error {
	data, err := io.ReadAll(os.Stdin)
	if err != nil {
		return fmt.Errorf("reading the request: %w", err)
	}
	files := output.NewFileTransaction(ctx, con.stdout)
	defer files.Discard()
	if c.Tables != "" {
		files.TransientPaths = []string{c.Result}
	}
	file := files.Create("--result", c.Result, "json")
	if err := files.Err(); err != nil {
		return err
	}
	result := runResult{Version: version.String(), Stats: map[string]*float64{}, Remarks: []string{}}
	con.onRemark = func(text string) { result.Remarks = append(result.Remarks, text) }
	var stats []engine.Stat
	request, err := engine.ParseRequest(data, c.Tables)
	if err == nil {
		stats, err = con.runRequest(ctx, request, file != nil)
	}
	if file == nil {
		return err
	}
	if stats != nil {
		result.Tables = request.TablePaths
	}
	for _, stat := range stats {
		if result.Stats[stat.Name] = nil; fault.IsFinite(stat.Value) {
			result.Stats[stat.Name] = &stat.Value
		}
	}
	if selectExitStatus(err) != statusSuccess {
		result.Error = err.Error()
	}
	file.Render(func(w io.Writer, _ string) error { return json.NewEncoder(w).Encode(result) })
	return cmp.Or(err, files.Commit())
}

// executeCommand runs the struct that the command line has selected.
func executeCommand(ctx context.Context, con *console, command any) error {
	if c, ok := command.(interface {
		Run(context.Context, *console) error
	}); ok {
		return c.Run(ctx, con)
	}
	request := engine.Request{Command: command.(engine.Command)}
	if flags, ok := command.(interface{ buildSource() modelfile.Source }); ok {
		request.Model = flags.buildSource()
	}
	_, err := con.runRequest(ctx, request, false)
	return err
}

// runRequest applies the memory limit to the process, executes the request and prints the line of --stats.
func (c *console) runRequest(ctx context.Context, request engine.Request, isTimed bool) ([]engine.Stat, error) {
	machine := request.Machine()
	debug.SetMemoryLimit(min(debug.SetMemoryLimit(-1), machine.ComputeHeapLimit()+ballastBytes)) // GOMEMLIMIT may be lower
	stats, err := engine.Run(ctx, request, engine.Sink{
		Stdout: c.stdout, Remark: c.printRemark, StartProgress: c.startProgress, IsTimed: isTimed || machine.Stats,
	})
	if machine.Stats && stats != nil {
		fmt.Fprintln(c.stderr, formatStats(stats))
	}
	return stats, err
}

// formatStats returns key=value pairs: the seconds to the microsecond, integers in full and other values to 3 digits.
func formatStats(stats []engine.Stat) string {
	line := fmt.Sprintf("%s=%.6f", stats[0].Name, stats[0].Value)
	for _, stat := range stats[1:] {
		format := " %s=%.3g"
		if stat.Value == math.Trunc(stat.Value) {
			format = " %s=%.0f"
		}
		line += fmt.Sprintf(format, stat.Name, stat.Value)
	}
	return line
}
