package particle

// An eventClock samples the times of Gillespie's direct method, between the external arrivals.
type eventClock struct {
	hazard  float64 // the integral of the total rate until the next candidate event
	elapsed float64 // t − Start, which keeps the precision of short waiting times when Start is large

	stopTime, stopElapsed float64
}

// restart samples the next candidate event and the next arrivals.
func (c *eventClock) restart(r *runState) {
	c.hazard, c.elapsed = r.source.Exp(), r.t-r.plan.Start
	r.restartArrivals(false, false)
}

// setStop makes the clock stop at the earlier of the next arrival and end. It reports whether that is an arrival.
func (c *eventClock) setStop(r *runState, end float64) (isArrival bool) {
	c.stopTime = r.getNextArrivalTime()
	if isArrival = c.stopTime <= end; !isArrival {
		c.stopTime = end
	}
	c.stopElapsed = c.stopTime - r.plan.Start
	return isArrival
}

// advance moves to the earlier of the next candidate event at the total rate and the stop. At a candidate it returns
// true, and the caller must sample the next hazard.
func (c *eventClock) advance(rate float64) (isCandidate bool) {
	if hazard := rate * (c.stopElapsed - c.elapsed); hazard <= c.hazard {
		c.elapsed, c.hazard = c.stopElapsed, c.hazard-hazard
		return false
	}
	c.elapsed += c.hazard / rate
	return true
}

// getTime returns the current time. Rounding cannot take it past the stop.
func (c *eventClock) getTime(start float64) float64 {
	if t := start + c.elapsed; t < c.stopTime && c.elapsed < c.stopElapsed {
		return t
	}
	return c.stopTime
}
