package modelfile

import (
	"fmt"
	"math/big"

	"github.com/elephant-rmf/rmf/cmd/rmf/internal/table"
	"github.com/elephant-rmf/rmf/kolmogorov/meanfield"
	"github.com/elephant-rmf/rmf/kolmogorov/stimulus"
)

func listStimulusKeys(rates meanfield.Range) []key {
	return []key{
		{path: "stimulus"},
		{path: "stimulus.rate", Range: rates},
		{path: "stimulus.from", Range: meanfield.Reals},
		{path: "stimulus.to", Range: meanfield.Reals},
		{path: "stimulus.duration", Range: meanfield.Positive},
		{path: "stimulus.count", Domain: integers},
		{path: "stimulus.period", Range: meanfield.Positive},
		{path: "stimulus.types", Domain: integers},
	}
}

// readStimuli reads the key "stimulus". It reuses the shapes of the parent's stimuli that are unchanged.
func (r *reader) readStimuli(parentStimuli []stimulus.Stimulus) (stimuli []stimulus.Stimulus) {
	for i, v := range r.root.get("stimulus").listItems() {
		s := stimulus.Stimulus{Types: r.readTypeIndices(v.get("types"))}
		if i < len(parentStimuli) && r.parent.root.get("stimulus").listItems()[i] == v {
			s.Shape = parentStimuli[i].Shape
		} else {
			s.Shape = r.readShape(v)
		}
		stimuli = append(stimuli, s)
	}
	return stimuli
}

func (r *reader) readShape(v *value) stimulus.Shape {
	kind := v.get("kind")
	if kind == nil {
		r.checkTable(v, "kind", "rate", "from", "to", "duration", "period", "count", "file", "t", "types")
		r.requireKey(v, "kind")
		return nil
	}
	readKey := func(key string) float64 { return r.readFloat(r.requireKey(v, key)) }
	switch {
	case kind.text == "pulse":
		r.checkTable(v, "kind", "rate", "from", "to", "duration", "period", "count", "types")
		count := v.get("count")
		pulse := stimulus.Pulse{Rate: readKey("rate"), From: readKey("from"), To: r.readPulseEnd(v), Period: r.readNonZero(v.get("period")), Count: r.readInteger(count)}
		if count != nil && (pulse.Count < 1 || pulse.Count > 1 && pulse.Period == 0) {
			r.reportExpected(count, "a count of at least 1, and a period if it is above 1")
		}
		return pulse
	case kind.text == "sine":
		r.checkTable(v, "kind", "rate", "period", "types")
		return stimulus.Sine{Rate: readKey("rate"), Period: readKey("period")}
	case kind.text == "table" && v.get("t") != nil:
		r.checkTable(v, "kind", "t", "rate", "types")
		return r.readRateTable(v)
	case kind.text == "table":
		r.checkTable(v, "kind", "file", "types")
		return r.readRateTable(r.requireKey(v, "file"))
	}
	r.reportExpected(kind, `"pulse", "sine" or "table"`)
	return nil
}

// readPulseEnd reads "to" or "duration", whichever has the later origin.
func (r *reader) readPulseEnd(pulse *value) float64 {
	to, duration := pulse.get("to"), pulse.get("duration")
	switch {
	case duration == nil || to != nil && to.origin > duration.origin:
		return r.readFloat(r.requireKey(pulse, "to", "duration"))
	case to != nil && to.origin == duration.origin:
		r.reportExpected(duration, "only one of to and duration")
	}
	r.readInRange(duration, meanfield.Positive)
	end, _ := new(big.Rat).Add(r.readRational(pulse.get("from")), r.readRational(duration)).Float64() // 0.1 + 0.2 is 0.3
	return end
}

func (r *reader) readRateTable(v *value) (shape stimulus.Table) {
	if r.err != nil {
		return shape
	}
	rates := r.syntax.findKey("stimulus", "rate").Range
	r.reportError(r.readTable(v, []table.Column{{Name: "t"}, {Name: "rate"}}, func(row []float64) error {
		t, rate := row[0], row[1]
		if n := len(shape.Times); n > 0 && t < shape.Times[n-1] {
			return newUnsortedError(t, shape.Times[n-1])
		}
		if !rates.Contains(rate) {
			return fmt.Errorf("rate = %v: expected %s", rate, rates.Expected)
		}
		shape.Times, shape.Rates = append(shape.Times, t), append(shape.Rates, rate)
		return nil
	}))
	return shape
}

func encodeStimuli(stimuli []stimulus.Stimulus) []object {
	list := make([]object, len(stimuli))
	for i, s := range stimuli {
		switch shape := s.Shape.(type) {
		case stimulus.Pulse:
			list[i] = object{"kind": "pulse", "rate": shape.Rate, "from": shape.From, "to": shape.To}
			if shape.Period > 0 {
				list[i]["period"] = shape.Period
			}
			if shape.Count > 0 {
				list[i]["count"] = shape.Count
			}
		case stimulus.Sine:
			list[i] = object{"kind": "sine", "rate": shape.Rate, "period": shape.Period}
		case stimulus.Table:
			list[i] = object{"kind": "table", "t": shape.Times, "rate": shape.Rates}
		}
		if len(s.Types) > 0 {
			list[i]["types"] = readEach(s.Types, func(typeIndex int) int { return typeIndex + 1 })
		}
	}
	return list
}
