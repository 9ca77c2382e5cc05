package kolmogorov

import (
	"github.com/elephant-rmf/rmf/kolmogorov/internal/columns"
	"github.com/elephant-rmf/rmf/statespace"
)

func (s *generalSpace) reindex(change lawChange) error {
	plans, errs := make([]*columns.Plan, len(s.laws)), make([]error, len(s.laws))
	s.runTasks(len(s.laws), func(_, class int) { plans[class], errs[class] = s.planReindex(s.laws[class], change) })
	var chunks []generalChunk
	base, indexFloats := s.outputCount(), 0
	for class, law := range s.laws {
		if errs[class] != nil {
			return errs[class]
		}
		law.index, law.base, law.channels[Constant] = plans[class].Index, base, 1
		base, indexFloats = base+law.index.Len(), indexFloats+law.index.CountFloats()
		for i := range law.index.Chunks {
			chunks = append(chunks, generalChunk{&law.index.Chunks[i], law})
		}
	}
	s.tasks = s.assignTasks(chunks, func(c generalChunk) int { return c.End - c.Start })
	if err := s.checkMemoryLimit(s.size + indexFloats/4); err != nil {
		return err
	}
	s.stepper.Resize(s.size, func(dst, src []float64) {
		copy(dst, src[:s.outputCount()])
		s.runTasks(len(s.laws), func(_, class int) {
			dropped, excess := plans[class].Write(s.laws[class].slice(dst))
			s.column(dst, lost)[class] += dropped
			s.column(dst, lumpedExcess)[class] += excess
		})
	})
	for _, law := range s.laws {
		s.rates.max = max(s.rates.max, law.index.MaxFiringRate)
		if err := s.checkConstantRate(law.index.MaxRates[Constant], law.index.MaxFiringRate, law.index.MaxMemoryRate); err != nil {
			return err
		}
	}
	return nil
}

func (s *generalSpace) planReindex(law *generalLaw, change lawChange) (*columns.Plan, error) {
	tr := &s.truncation
	options := columns.Options{
		MaxDroppedMass: tr.computeDropBudget(law.class, tr.elapsed), Lookahead: tr.lookahead, ExtraSteps: tr.extraFirings,
		Input: max(s.input[law.class], s.external.peak[law.class]), DisableLumping: tr.disableLumping,
		ChannelCount: int(ChannelCount), ChunkSize: taskSize, CheckSize: s.checkMemoryLimit,
	}
	if law.index == nil {
		var atoms []statespace.Atom
		for x, probability := range s.initial[law.class].All() {
			atoms = append(atoms, statespace.Atom{State: x, P: probability})
		}
		return law.generator.PlanFromAtoms(atoms, options)
	}
	if x := law.slice(s.stepper.State()); change != nil {
		return law.generator.PlanFromAtoms(change(law.class, law.index.Atoms(x)), options)
	}
	return law.index.PlanReindex(law.slice(s.stepper.State()), options)
}
