package validate

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/integrate/quad"

	"github.com/elephant-rmf/rmf/kolmogorov/vlasov"
	"github.com/elephant-rmf/rmf/statespace/mesh"
)

// integrals are those of one density. Y is X minus its mean.
type integrals struct {
	mass, negativeMass           float64
	mean, variance, fourthMoment float64 // E[X], E[Y²], E[Y⁴]
	nu, nuSquared                float64 // E[ν], E[ν²]
	mu, absMu, yMu               float64 // E[μ], E|μ|, E[Y μ]
	xNu, absXNu                  float64 // E[X ν], E|X ν|
	yyNu                         float64 // E[Y² ν]
}

// A quadrature holds the functions of one set of parameters at Gauss points of a mesh, which are not the solver's nodes.
type quadrature struct {
	vlasov.Parameters
	mesh   *mesh.Mesh
	points []quadraturePoint
}

type quadraturePoint struct{ x, weight, mu, nu, mass float64 }

// addInterval adds the points of an interval, or of its halves if those give another integral, as at a kink of μ or ν.
func (q *quadrature) addInterval(whole mesh.Element, remainingBisections *int) {
	left, right := mesh.Element{Left: whole.Left, Right: whole.Middle()}, mesh.Element{Left: whole.Middle(), Right: whole.Right}
	points := q.listGaussPoints(whole)
	var difference, magnitude float64
	for n, p := range slices.Concat(points, q.listGaussPoints(left), q.listGaussPoints(right)) {
		if n < len(points) {
			p.weight = -p.weight
		}
		difference, magnitude = difference+p.weight*(p.mu+p.nu), max(magnitude, math.Abs(p.mu)+p.nu)
	}
	if *remainingBisections == 0 || !(math.Abs(difference) > 1e-11*magnitude) {
		q.points = append(q.points, points...)
		return
	}
	*remainingBisections--
	q.addInterval(left, remainingBisections)
	q.addInterval(right, remainingBisections)
}

func (q *quadrature) listGaussPoints(interval mesh.Element) (points []quadraturePoint) {
	var x, weights [mesh.Degree + 4]float64
	quad.Legendre{}.FixedLocations(x[:], weights[:], interval.Left, interval.Right)
	for n, x := range x {
		points = append(points, quadraturePoint{x: x, weight: weights[n], mu: q.Drift(x), nu: q.Intensity(x)})
	}
	return points
}

func (q *quadrature) integrate(density vlasov.Density) (s integrals) {
	const maxBisectionCount = 60 // of one element
	if q.mesh != density.Mesh() {
		q.mesh, q.points = density.Mesh(), q.points[:0]
		for e := range q.mesh.Elements() {
			q.addInterval(q.mesh.Element(e), new(maxBisectionCount))
		}
	}
	for n := range q.points {
		p := &q.points[n]
		p.mass = p.weight * density.At(p.x)
		s.mass, s.negativeMass, s.mean = s.mass+p.mass, s.negativeMass+min(p.mass, 0), s.mean+p.mass*p.x
	}
	s.mean /= s.mass
	for _, p := range q.points {
		y := p.x - s.mean
		s.variance += p.mass * y * y
		s.fourthMoment += p.mass * y * y * y * y
		s.nu += p.mass * p.nu
		s.nuSquared += p.mass * p.nu * p.nu
		s.mu += p.mass * p.mu
		s.absMu += p.mass * math.Abs(p.mu)
		s.yMu += p.mass * y * p.mu
		s.xNu += p.mass * p.x * p.nu
		s.absXNu += p.mass * math.Abs(p.x) * p.nu
		s.yyNu += p.mass * y * y * p.nu
	}
	return s
}
