package view

import (
	"iter"
	"math"
	"slices"

	"github.com/elephant-rmf/rmf/cmd/rmf/internal/figure"
	"github.com/elephant-rmf/rmf/kolmogorov/meanfield"
)

// Each step of the solver is sampled at maxStepSamples times, or at as few as minStepSamples to limit the
// evaluations of β to about maxEvaluations.
const minStepSamples, maxStepSamples, maxEvaluations = 4, 32, 2_000_000

// maxMarkedRows is the number of rows up to which each is marked, to distinguish it from the interpolating line.
const maxMarkedRows = 30

// A Solution collects the rows of a solve for its figure, in bounded memory.
type Solution struct{ secondary *timeSeries }

// NewSolution returns an empty Solution.
func NewSolution(o Options) *Solution { return &Solution{o.newColumnSeries(o.Secondary, 1)} }

// Add appends a row. It never fails.
func (s *Solution) Add(row []float64) error {
	s.secondary.addRow(row)
	return nil
}

// Figure shows β, sampled from the trajectory and so independent of the rows, above the secondary column. For a
// network it also shows each type's β as a heat map, and as curves if there are at most maxTypeCurves.
// On a log time axis it adds the local exponent.
func (s *Solution) Figure(trajectory meanfield.Trajectory) figure.Figure {
	o := s.secondary.options
	secondary, from := s.secondary.curves[0].Curve(), math.Inf(-1)
	if o.LogTime { // the first steps span decades in which nothing happens
		from = min(1, o.Until/100, o.findStart(secondary.X))
	}
	mean, exponent, types := o.sampleTrajectory(trajectory, from)
	rate := figure.Panel{Y: o.newRateAxis("firing rate β")}
	secondary.Color = figure.Vermilion
	if o.TypeCount > 1 {
		mean.Label = "mean over types"
		for i := range types.curves {
			curve := types.curves[i].Curve()
			curve.Label, curve.Color = o.formatType(i), figure.Color(i, o.TypeCount)
			rate.Layers, mean.Color, mean.Dashed = append(rate.Layers, curve), figure.Black, true
		}
		secondary.Label, secondary.Color = mean.Label, mean.Color
	}
	rate.Layers = append(rate.Layers, mean)

	panels := []figure.Panel{rate, {Y: secondaryAxes[o.Secondary], Layers: []figure.Layer{secondary}}}
	if len(secondary.X) <= maxMarkedRows {
		markers := figure.Points{X: secondary.X, Y: secondary.Y, Color: secondary.Color}
		panels[1].Layers = append(panels[1].Layers, markers)
	}
	if o.LogTime {
		exponent.Label, exponent.Color = mean.Label, mean.Color
		panels = slices.Insert(panels, 1, figure.Panel{Y: figure.Axis{Label: "−d ln β / d ln t", Zero: true}, Layers: []figure.Layer{exponent}})
	}
	if o.TypeCount > 1 {
		panels = append(panels, types.newHeatPanel("", rate.Y))
	}
	return o.stackPanels(o.findStart(mean.X), panels...)
}

// sampleTrajectory returns, from a time on, the mean of β over types, its local exponent −d ln β / d ln t, and β by type.
func (o Options) sampleTrajectory(trajectory meanfield.Trajectory, from float64) (mean, exponent figure.Curve, types *timeSeries) {
	const minTimeRatio = 1.001 // a shorter difference would magnify the error of β
	types = o.newTimeSeries(o.TypeCount, heatRowCount)
	types.keepMax = true
	typeOfClass, terms := listClassTerms(trajectory, types.bins)
	means, exponents, knots, classBeta := o.newEnvelope(), figure.Envelope{LogX: true}, trajectory.Knots(), make([]float64, len(typeOfClass))
	var previousTime, previousBeta float64 // of the last difference
	for t := range subdivideSteps(knots, min(max(maxEvaluations/len(knots)/len(terms), minStepSamples), maxStepSamples)) {
		if t < from {
			continue
		}
		for class, typeIndex := range typeOfClass {
			classBeta[class] = trajectory.At(typeIndex, t)
		}
		var beta float64
		for _, term := range terms {
			types.binValues[term.bin] += term.binWeight * classBeta[term.class]
			beta += term.meanWeight * classBeta[term.class]
		}
		types.flushBins(t)
		means.Add(t, beta)
		if t >= minTimeRatio*previousTime {
			if previousTime > 0 {
				exponents.Add(math.Sqrt(previousTime*t), math.Log(previousBeta/beta)/math.Log(t/previousTime))
			}
			previousTime, previousBeta = t, beta
		}
	}
	return means.Curve(), exponents.Curve(), types
}

// A classTerm is the weight of a class in the mean over one type bin, and through that bin in the mean over all types.
type classTerm struct {
	class, bin            int
	binWeight, meanWeight float64
}

// listClassTerms returns one type of each class, and the terms. Types of one class have the same β. If the trajectory
// does not report its classes, each type is a class.
func listClassTerms(trajectory meanfield.Trajectory, bins bins) (typeOfClass []int, terms []classTerm) {
	classOfType := meanfield.ListDistinctLabels(bins.span)
	if reduced, ok := trajectory.(interface{ Classes() []int }); ok {
		classOfType = reduced.Classes()
	}
	typeOfClass, termIndex := make([]int, slices.Max(classOfType)+1), map[[2]int]int{}
	for typeIndex, class := range classOfType {
		typeOfClass[class] = typeIndex
		bin, weight := bins.locate(typeIndex + 1)
		i, ok := termIndex[[2]int{class, bin}]
		if !ok {
			i, terms = len(terms), append(terms, classTerm{class: class, bin: bin})
			termIndex[[2]int{class, bin}] = i
		}
		terms[i].binWeight += weight
		terms[i].meanWeight += 1 / float64(len(classOfType))
	}
	return typeOfClass, terms
}

// subdivideSteps yields the knots and equally spaced times between them: at least sampleCount for each step, and at
// least one for each column of a heat map.
func subdivideSteps(knots []float64, sampleCount int) iter.Seq[float64] {
	return func(yield func(float64) bool) {
		last := knots[len(knots)-1]
		for i, from := range knots[:len(knots)-1] {
			width := knots[i+1] - from
			n := max(sampleCount, int(math.Ceil(2*heatColumnCount*width/(last-knots[0]))))
			for j := 0; j < n && width > 0; j++ {
				if !yield(from + width*float64(j)/float64(n)) {
					return
				}
			}
		}
		yield(last)
	}
}
