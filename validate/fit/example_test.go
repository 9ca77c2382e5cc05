package fit_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"github.com/elephant-rmf/rmf/kolmogorov"
	"github.com/elephant-rmf/rmf/validate/fit"
)

func ExampleDescribe() {
	var curve fit.Curve
	for t := 0.0; t <= 100; t += 5 {
		curve.T, curve.Y = append(curve.T, t), append(curve.Y, 0.1+0.5*math.Exp(-t/30))
	}
	result, err := fit.Describe(context.Background(), curve, fit.Exponential, fit.Settings{From: 10})
	if err != nil {
		log.Fatal(err)
	}
	for _, p := range result.Parameters {
		fmt.Printf("%s = %.6f\n", p.Name, p.Value)
	}
	// Output:
	// c = 0.100000
	// a = 0.500000
	// tau = 30.000000
}

func ExampleCalibrate() {
	ctx := context.Background()
	model := kolmogorov.Model{Alpha: kolmogorov.Ratio(1, 2), Gamma: 0.2, P: 0.75}
	solution, err := kolmogorov.Solve(ctx, model, kolmogorov.Settings{Until: 30})
	if err != nil {
		log.Fatal(err)
	}
	curve := fit.Curve{Windows: true}
	for _, row := range solution.Rows {
		curve.T, curve.Y = append(curve.T, row.T), append(curve.Y, row.Rate)
	}

	model.P, model.Alpha = 0.2, kolmogorov.Ratio(1, 10) // a poor start
	family, err := fit.ElephantFamily(model, "p", "alpha")
	if err != nil {
		log.Fatal(err)
	}
	result, err := fit.Calibrate(ctx, curve, family, fit.Settings{})
	if err != nil {
		log.Fatal(err)
	}
	alpha := result.Parameter("alpha")
	fmt.Printf("p = %.5f, alpha in [%.3f, %.3f)\n", result.Parameter("p").Value, alpha.Low, alpha.High)
	// Output: p = 0.75000, alpha in [0.500, 0.600)
}
