package integrate

import "github.com/elephant-rmf/rmf/internal/kernel"

// The pair of Ch. Tsitouras, Computers & Mathematics with Applications 62 (2011) 770-775: order 5 with an estimate
// of order 4. The last stage is taken at the result, and is the first of the next step.
const stageCount = 7

var (
	nodes = [stageCount]float64{0, 0.161, 0.327, 0.9, 0.9800255409045097, 1, 1}

	// Row j combines the derivatives into the state of stage j+1. The last combines them into the error estimate.
	tableau = [stageCount][]float64{
		{0.161},
		{-0.008480655492356989, 0.335480655492357},
		{2.8971530571054935, -6.359448489975075, 4.3622954328695815},
		{5.325864828439257, -11.748883564062828, 7.4955393428898365, -0.09249506636175525},
		{5.86145544294642, -12.92096931784711, 8.159367898576159, -0.071584973281401, -0.028269050394068383},
		{0.09646076681806523, 0.01, 0.4798896504144996, 1.379008574103742, -3.290069515436081, 2.324710524099774},
		{-0.00178001105222577714, -0.0008164344596567469, 0.007880878010261995, -0.1447110071732629,
			0.5823571654525552, -0.45808210592918697, 0.015151515151515152},
	}

	// The dense output of order 4 is y + h Σ_j f_j Σ_d dense[j][d] θ^(d+1).
	dense = [stageCount][4]float64{
		{1, -2.763706197274826, 2.9132554618219126, -1.0530884977290216},
		{0, 0.1317, -0.2234, 0.1017},
		{0, 3.9302962368947516, -5.941033872131505, 2.490627285651253},
		{0, -12.411077166933676, 30.33818863028232, -16.548102889244902},
		{0, 37.50931341651104, -88.1789048947664, 47.37952196281928},
		{0, -27.896526289197286, 65.09189467479366, -34.87065786149661},
		{0, 1.5, -4, 2.5},
	}
)

// meanWeights give the mean of the stages from the derivatives: Σ_j b_j Y_j = y + h Σ_i (Σ_j b_j a_ji) f_i.
var meanWeights = func() (weights [stageCount - 1]float64) {
	for j, row := range tableau[:stageCount-2] {
		for i, a := range row {
			weights[i] += tableau[stageCount-2][j+1] * a
		}
	}
	return weights
}()

func (s *Stepper) computeTsitourasStep(end, latest float64) float64 {
	y, h := s.vectors[current], end-s.start
	derivatives := s.vectors[firstStage : firstStage+stageCount]
	// Stages alternate between two vectors, so that the sixth sum is written to the result and the estimate to the scratch vector.
	input, sum := y, s.vectors[scratch]
	for j, weights := range tableau {
		s.stage.sum = sum
		for i, weight := range weights {
			s.stage.addTerm(h*weight, derivatives[i])
		}
		if j < stageCount-1 {
			s.stage.addTerm(1, y) // last, so that it is rounded once
		}
		if j == 0 && s.hasDerivative {
			s.combineStages()
		} else {
			s.evaluate(derivatives[j], min(s.start+nodes[j]*h, latest), input, 0, 1)
		}
		input, sum = sum, s.vectors[result-j%2]
	}
	s.hasDerivative, s.eulerStep = true, 0
	err := s.system.MeasureError(EmbeddedEstimate, s.vectors[scratch], y, s.vectors[result])
	if s.OutputCount > 0 {
		return s.measureOutputError(end, err)
	}
	return err
}

// measureOutputError adds a trial step with the embedded error err to the history, and returns its total error.
func (s *Stepper) measureOutputError(end, err float64) float64 {
	y, derivatives, h := s.vectors[current], s.vectors[firstStage:firstStage+stageCount], end-s.start
	if s.history.count == 0 {
		s.history.setLastPoint(s.start, y[:s.OutputCount], derivatives[0], 0, 1)
		s.history.commit()
	}
	s.history.setLastPoint(end, s.vectors[result][:s.OutputCount], derivatives[stageCount-1], 0, 1)
	var weights [stageCount]float64
	var vectors [stageCount][]float64
	outputs := resize(s.history.stageMean, s.OutputCount)
	s.history.stageMean = outputs
	if !s.history.isFull() {
		// The pair's own dense output is used, whose error can far exceed an embedded estimate that passes through 0.
		// Its error is at most about 0.015 h·rate times its last coefficient.
		for j := range stageCount {
			weights[j], vectors[j] = 0.015*min(2*h*s.SpectralDiscRadius, 1)*h*dense[j][3], derivatives[j]
		}
		kernel.Combine(outputs, weights[:], vectors[:], 0, s.OutputCount)
		return max(err, s.system.MeasureError(OutputEstimate, outputs, y, s.vectors[result]))
	}
	weights[0], vectors[0] = 1, y
	for j, weight := range &meanWeights {
		weights[j+1], vectors[j+1] = h*weight, derivatives[j]
	}
	kernel.Combine(outputs, weights[:], vectors[:], 0, s.OutputCount)
	if s.StateControl != FullControl {
		err /= 10
	}
	return max(err, s.system.MeasureError(OutputEstimate, s.history.estimateError(), y, s.vectors[result]))
}

// interpolateTsitouras returns the dense output of the linear function selected of the state.
func (s *Stepper) interpolateTsitouras(selected selection) Interpolant {
	interpolant := Interpolant{From: s.start, Width: s.end - s.start}
	interpolant.coefficients[0] = selected.evaluate(s.vectors[current])
	for j := range dense {
		increment := interpolant.Width * selected.evaluate(s.vectors[firstStage+j])
		for d, weight := range &dense[j] {
			interpolant.coefficients[d+1] += weight * increment
		}
	}
	return interpolant
}
