// Importer uses rmf as another module would: it solves a model and validates the solver on it.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/elephant-rmf/rmf/kolmogorov"
	"github.com/elephant-rmf/rmf/validate"

	_ "github.com/elephant-rmf/rmf/integrate"
	_ "github.com/elephant-rmf/rmf/kolmogorov/coupling"
	_ "github.com/elephant-rmf/rmf/kolmogorov/vlasov"
	_ "github.com/elephant-rmf/rmf/statespace"
	_ "github.com/elephant-rmf/rmf/validate/fit"
	_ "github.com/elephant-rmf/rmf/validate/particle"
	_ "github.com/elephant-rmf/rmf/validate/spiking"
)

func main() {
	model := kolmogorov.Model{Alpha: kolmogorov.Ratio(1, 2), Gamma: 0.2, P: 0.75, Eta: 0.4}
	report, err := validate.Elephant(context.Background(), model, kolmogorov.Solve, validate.Settings{Until: 5, Effort: 0.1})
	if err != nil {
		log.Fatal(err)
	}
	passed, failed := report.Named(validate.Pass), report.Named(validate.Fail)
	if len(passed) == 0 || len(failed) > 0 {
		log.Fatalf("passed %q, failed %q", passed, failed)
	}
	fmt.Println(len(passed), "checks passed")
}
