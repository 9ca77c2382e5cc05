package main

// Paths are relative to bench/build.
const (
	driven   = " ../models/driven.toml "
	undriven = " ../models/undriven.toml "
	vlasov   = "../../testdata/vlasov/"
)

// listComparisons returns the cases. The peers' truncations and tolerances were tuned against the reference to just
// reach the required accuracy; rmf uses its defaults.
func listComparisons() []comparison {
	const long = "p=0.75 eta=0.4 v0=0 T=1000 kmax=437 smin=-205 smax=31 rtol=3e-7 atol=1e-9"
	scipy := peer{
		name:    "SciPy",
		line:    "rmf_scipy.py --p 0.75 --eta 0.4 --v0 0 --T 300 --kmax 160 --vmax 17 --rtol 2e-8 --atol 1e-11",
		targets: [2]float64{150, 0},
	}
	return []comparison{
		newForwardCase("adaptation", "rmf solve"+driven,
			newOdeintPeer(3, 4, "p=0.75 eta=0.4 v0=0 T=300 kmax=160 smin=-98 smax=24 rtol=1e-7 atol=3e-9"), scipy),
		newForwardCase("long", "rmf solve"+driven+"--until 1000", newOdeintPeer(4, 7, long)),
		newForwardCase("long-purego", "rmf-purego solve"+driven+"--until 1000", newOdeintPeer(1, 0, long)),
		newForwardCase("horizon", "rmf solve"+driven+"--times 1e1,1e2,1e3,1e4,1e5,1e6",
			peer{name: "C++", line: "long_horizon until=1e6 tol=1e-8", targets: [2]float64{1, 1.5}}),
		newForwardCase("ring-driven", "rmf solve ../models/ring-driven.toml",
			newOdeintPeer(3, 5, "types=100 p=0.75 eta=0.4 v0=0 T=50 kmax=43 smin=-32 smax=14 rtol=1e-6 atol=1e-8")),
		newForwardCase("ring-undriven", "rmf solve ../models/ring-undriven.toml",
			newOdeintPeer(1, 2, "types=100 T=30 kmax=13 smin=-10 smax=7 rtol=1e-6 atol=1e-8")),
		newForwardCase("memoryless", "rmf solve graph.toml", peer{name: "SciPy", line: "memoryless_scipy.py graph.csv", targets: [2]float64{2, 0}}),

		newSimulationCase("ring-driven", driven+"--system network --types 100 --runs 2000 --every 5",
			listSimulationPeers(2, "ring 100 0.5 0.2 0.75 0.4 0 300 2000 1 5")...),
		newSimulationCase("ring-undriven", undriven+"--system network --types 100 --until 300 --runs 40000 --every 2",
			listSimulationPeers(1.5, "ring 100 0.5 0.2 0.7 0 1 300 40000 1 2")...),
		newSimulationCase("particles", undriven+"--size 1000 --runs 4000 --every 2",
			listSimulationPeers(2, "particles 1000 0.5 0.2 0.7 0 1 100 4000 1 2")...),
		newSimulationCase("million", driven+"--size 1000000 --until 20 --runs 2",
			listSimulationPeers(2, "particles 1000000 0.5 0.2 0.75 0.4 0 20 2 1 1")...),
		newSimulationCase("replicas", driven+"--system replicas --types 100 --size 100 --until 100 --runs 50 --every 5",
			newSSAPeer(2, "replica 100x100 0.5 0.2 0.75 0.4 0 100 50 1 5")),

		newVlasovCase("homogeneous", 5),
		newVlasovCase("ring", 2),

		newSpikingCase("coarse", "0.125", "0.07692307692307693", 0.015, 2),
		newSpikingCase("fine", "0.0625", "0.004", 0.004, 4),
	}
}

func newForwardCase(name, line string, peers ...peer) comparison {
	return comparison{
		name:             "forward/" + name,
		rmf:              line,
		accuracy:         accuracySpec{computeMaxError, 1e-8, "%.1e"},
		referenceCommand: line + " --tol 1e-11",
		peers:            peers,
	}
}

func newOdeintPeer(oneThread, twoThreads float64, args string) peer {
	return peer{name: "C++", line: "rmf_odeint " + args, targets: [2]float64{oneThread, twoThreads}}
}

func newSimulationCase(name, args string, peers ...peer) comparison {
	return comparison{
		name:     "simulation/" + name,
		rmf:      "rmf simulate" + args,
		accuracy: accuracySpec{computeStandardizedDistance, 4, "%.1f se"},
		peers:    peers,
	}
}

func newSSAPeer(perThread float64, args string) peer {
	return peer{name: "C++", line: "ssa " + args, targets: [2]float64{perThread, 2 * perThread}}
}

func listSimulationPeers(perThread float64, args string) []peer {
	return []peer{newSSAPeer(perThread, args), {name: "Numba", line: "ssa_numba.py " + args, targets: [2]float64{1.5, 0}}}
}

func newVlasovCase(name string, target float64) comparison {
	script := "vlasov_scipy.py " + name
	return comparison{
		name:          "vlasov/" + name,
		rmf:           "rmf solve --per-type " + vlasov + name + ".toml",
		accuracy:      accuracySpec{computeMaxError, 1e-6, "%.1e"},
		referenceFile: vlasov + name + ".csv",
		peers: []peer{
			{name: "SciPy", line: script, targets: [2]float64{0, 15}},
			{name: "SciPy, Richardson", line: script + " --richardson", targets: [2]float64{0, target}},
		},
	}
}

// newSpikingCase returns a case in which each program has its fastest step for a bias in firings of at most 1% if
// coarse, and 0.07% if fine. maxError adds the sampling error of one run, which is 0.1%. The time of rmf includes the
// construction of the network, and that of the peer does not.
func newSpikingCase(name, step, peerStep string, maxError, target float64) comparison {
	const line = "rmf simulate ../../examples/vlasov.toml --system replicas --size 20000 --in-degree 100 --until 20 --every 1"
	return comparison{
		name:             "spiking/" + name,
		rmf:              line + " --runs 1 --step " + step,
		accuracy:         accuracySpec{computeFiringsError, maxError, "%.1e"},
		referenceCommand: line + " --runs 8 --seed 2",
		peers: []peer{{
			name: "Brian2", line: "spiking_brian2.py --build-directory brian2-" + name + " --step " + peerStep, targets: [2]float64{target, 0},
		}},
	}
}
