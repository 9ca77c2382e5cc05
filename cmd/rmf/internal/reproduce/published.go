package reproduce

// published holds the numbers of the paper's section 6, by quantity and setting.
var published = map[string]map[string]float64{
	// Table 1
	"early_rate":       {"no memory": 0.6354, "p=0.6": 0.3604, "p=0.75": 0.2576, "p=0.9": 0.1604},
	"late_rate":        {"no memory": 0.6369, "p=0.6": 0.2298, "p=0.75": 0.1408, "p=0.9": 0.0560},
	"relative_decline": {"no memory": -0.003, "p=0.6": 0.361, "p=0.75": 0.454, "p=0.9": 0.653},
	"early_threshold":  {"no memory": 0, "p=0.6": 1.27, "p=0.75": 1.79, "p=0.9": 2.42},
	"late_threshold":   {"no memory": 0, "p=0.6": 2.59, "p=0.75": 3.66, "p=0.9": 5.10},

	// Table 2
	"power_exponent":                   {"p=0.6": 0.3149, "p=0.75": 0.5327, "p=0.9": 0.8154},
	"exponential_time":                 {"p=0.6": 56.47, "p=0.75": 41.39, "p=0.9": 27.37},
	"delta_aic_mean_of_50_run_samples": {"p=0.6": 81.72, "p=0.75": 104.05, "p=0.9": 183.47},
	"bootstrap_fraction":               {"p=0.6": 1, "p=0.75": 1, "p=0.9": 1},

	// Table 3
	"median_extinction_time": {"p=0.1": 135.29, "p=0.3": 90.79, "p=0.5": 72.43, "p=0.7": 32.37, "p=0.9": 28.06},
	"q25_extinction_time":    {"p=0.1": 108.69, "p=0.3": 71.33, "p=0.5": 53.99, "p=0.7": 28.15, "p=0.9": 24.67},
	"q75_extinction_time":    {"p=0.1": 145.95, "p=0.3": 111.26, "p=0.5": 85.00, "p=0.7": 41.56, "p=0.9": 33.62},
	"mean_total_firings":     {"p=0.1": 2187.25, "p=0.3": 1327.05, "p=0.5": 728.85, "p=0.7": 294.55, "p=0.9": 176.15},

	// The text of section 6.4, which quotes these cells of its figure
	"median_total_firings": {
		"alpha=0.25 gamma=0.1": 2022, "alpha=0.25 gamma=0.2": 1110, "alpha=0.25 gamma=0.8": 180, "alpha=0.75 gamma=0.2": 250,
		"alpha=1 gamma=0.1": 0, "alpha=1 gamma=0.2": 0, "alpha=1 gamma=0.4": 0, "alpha=1 gamma=0.8": 0,
	},

	// The text of section 6.5
	"peak_rate":                 {ringSetting: 0.5205, particleSetting: 0.49345},
	"integrated_abs_difference": {bothSetting: 0.9206},
}
