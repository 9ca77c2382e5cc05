package main

import (
	"reflect"
	"slices"

	"github.com/alecthomas/kong"

	"github.com/elephant-rmf/rmf/cmd/rmf/internal/engine"
	"github.com/elephant-rmf/rmf/cmd/rmf/internal/modelfile"
)

// modelFlags name the model file and override its keys. They remain text, so that numbers are read exactly.
type modelFlags struct {
	parameters []modelfile.Override // one for each flag that addSchemaFlags generates

	Model   string            `arg:"" optional:"" help:"Model file (TOML), or a JSON or NPZ result. Without one, the default Elephant model."`
	Types   string            `group:"Model" placeholder:"N" help:"Number of types; alone, it makes a ring."`
	Initial string            `group:"Model" placeholder:"V,S,K" help:"Initial state, or a file written by --density (default 1,1,1). Vlasov: MEAN,SD."`
	Start   string            `group:"Model" placeholder:"T" help:"Time of the initial law (default 0)."`
	Until   string            `group:"Model" placeholder:"T" help:"Last time (default 100)."`
	Every   string            `group:"Model" placeholder:"T" help:"Time between rows (default 1)."`
	Times   string            `group:"Model" placeholder:"VALUES" help:"Row times, in place of --every: a list 1,2,5, or from:to:count, or from:to:count:log."`
	Tol     string            `group:"Model" placeholder:"X" help:"Error bound of the solver (default 1e-8; Vlasov 1e-6)."`
	Set     []engine.KeyValue `group:"Model" sep:"none" placeholder:"KEY=VALUE" help:"Give any key a TOML value, as in phi=[1,2] or stimulus.1.rate=3. It can be repeated."`
}

// addSchemaFlags gives each command that embeds modelFlags a flag for every parameter of every model.
func addSchemaFlags(parser *kong.Kong) error {
	for _, command := range parser.Model.Children {
		if flags, ok := command.Target.Addr().Interface().(interface{ addParameterFlags(*kong.Node) }); ok {
			flags.addParameterFlags(command)
		}
	}
	return nil
}

// addParameterFlags inserts copies of the flag --types before it.
func (f *modelFlags) addParameterFlags(command *kong.Node) {
	index := slices.IndexFunc(command.Flags, func(flag *kong.Flag) bool { return flag.Name == "types" })
	template, parameters := command.Flags[index], modelfile.ListParameterFlags()
	f.parameters = make([]modelfile.Override, len(parameters))
	for i, parameter := range parameters {
		flag := new(*template)
		flag.Value, flag.PlaceHolder = new(*template.Value), "X"
		flag.Flag, flag.Name, flag.Help, flag.OrigHelp = flag, parameter.Name, parameter.Help, parameter.Help
		f.parameters[i].Key, flag.Target = parameter.Name, reflect.ValueOf(&f.parameters[i].Value).Elem()
		command.Flags = slices.Insert(command.Flags, index+i, flag)
	}
}

// buildSource returns the model file with the flags that were given. --set comes last.
func (f modelFlags) buildSource() modelfile.Source {
	source := modelfile.Source{Path: f.Model}
	for _, flag := range slices.Concat(f.parameters, []modelfile.Override{
		{Key: "types", Value: f.Types}, {Key: "initial", Value: f.Initial}, {Key: "start", Value: f.Start}, {Key: "until", Value: f.Until},
		{Key: "every", Value: f.Every}, {Key: "times", Value: f.Times}, {Key: "tol", Value: f.Tol},
	}) {
		if flag.IsFlag = true; flag.Value != "" {
			source.Overrides = append(source.Overrides, flag)
		}
	}
	for _, kv := range f.Set {
		source.Overrides = append(source.Overrides, modelfile.Override(kv))
	}
	return source
}
