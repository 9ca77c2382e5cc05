package sweep

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/elephant-rmf/rmf/cmd/rmf/internal/output"
)

// formatVersion is that of the directories that are written. Every earlier one must stay readable.
const formatVersion = 1

// A manifest identifies the sweep that a directory holds. It has all that the numbers depend on, and nothing else:
// not the threads, the shard, the spelling of the grid, or the model's own values of what is varied.
type manifest struct {
	Format   int      `json:"format"`
	Vary     []string `json:"vary"`
	Settings fields   `json:"settings"`
	Model    fields   `json:"model"` // at the first point
	// LastModel is the SHA-256 of the model at the last point, since the first can hide a difference:
	// it does not show the scale of relative weights.
	LastModel string   `json:"last_model"`
	Columns   []string `json:"columns"`
	Summary   []string `json:"summary"`
}

// fields is a JSON object.
type fields map[string]json.RawMessage

// ListAxes returns the axes in the syntax of --vary, independently of how they were written.
func (g Grid) ListAxes() (texts []string) {
	for _, axis := range g {
		texts = append(texts, fmt.Sprintf("%s=%v", axis.Name, axis.Values))
	}
	return texts
}

// A Layout is what a stored record depends on, besides the model and the grid.
type Layout struct {
	Settings                any // a JSON object
	Columns, SummaryColumns []output.Column
}

func (s Sweep) buildManifest(layout Layout) (*manifest, error) {
	m := &manifest{Format: formatVersion, Vary: s.Grid.ListAxes(), Columns: output.ListNames(layout.Columns), Summary: output.ListNames(layout.SummaryColumns)}
	settings, err := json.Marshal(layout.Settings)
	if err != nil {
		return nil, err
	}
	var models [2][]byte
	for i, index := range []int{0, s.Grid.Len() - 1} {
		model, err := s.Model.With(s.Grid.Point(index).Assignments...)
		if err != nil {
			return nil, err
		}
		if models[i], err = json.Marshal(model); err != nil {
			return nil, err
		}
	}
	m.LastModel = fmt.Sprintf("%x", sha256.Sum256(models[1]))
	return m, cmp.Or(json.Unmarshal(settings, &m.Settings), json.Unmarshal(models[0], &m.Model))
}

// describeDifference returns the first difference between the stored manifest m and the requested one, or "".
func (m *manifest) describeDifference(requested *manifest) string {
	if !slices.Equal(m.Vary, requested.Vary) {
		return "another grid (" + truncateText("--vary "+strings.Join(m.Vary, " --vary ")) + ")"
	}
	if text := m.Model.describeDifference(requested.Model); text != "" {
		return "another model (" + text + ")"
	}
	if text := m.Settings.describeDifference(requested.Settings); text != "" {
		return "other settings (" + text + ")"
	}
	if m.LastModel != requested.LastModel {
		return "another model"
	}
	if !slices.Equal(m.Columns, requested.Columns) || !slices.Equal(m.Summary, requested.Summary) {
		return "other columns"
	}
	return ""
}

func (f fields) describeDifference(requested fields) string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(f)), maps.Keys(requested))
	slices.Sort(keys)
	for _, key := range slices.Insert(keys, 0, "model", "system", "size") { // these explain the others
		if !bytes.Equal(f[key], requested[key]) {
			return fmt.Sprintf("%s is %s there and %s here", key, truncateText(string(f[key])), truncateText(string(requested[key])))
		}
	}
	return ""
}

// truncateText limits a value to a length that suits a message.
func truncateText(text string) string {
	const maxLength = 80
	if len(text) > maxLength {
		return strings.ToValidUTF8(text[:maxLength], "") + "..."
	}
	return cmp.Or(text, "absent")
}
