package integrate

// ARK4(3)7L[2]SA₁, from C. A. Kennedy and M. H. Carpenter, "Higher-order additive Runge-Kutta schemes for ordinary
// differential equations", Applied Numerical Mathematics 136 (2019), 183-205.
// Its implicit half is L-stable, and the last row of that half holds the weights of both.
const (
	// AdditiveStages is the number of stages of [Additive], of which stage 0 is the start of the step.
	AdditiveStages = 7
	// AdditiveDiagonal is the weight of each implicit solve, as a fraction of the step.
	AdditiveDiagonal = 247. / 2000

	additivePower = 4 // of the step, in the error estimate
)

type additiveRow = [AdditiveStages]float64

var (
	additiveTimes = additiveRow{0, 247. / 1000, 4276536705230. / 10142255878289, 67. / 200, 3. / 40, 7. / 10, 1}

	additiveExplicit = [AdditiveStages]additiveRow{
		{},
		{247. / 1000},
		{247. / 4000, 2694949928731. / 7487940209513},
		{464650059369. / 8764239774964, 878889893998. / 2444806327765, -952945855348. / 12294611323341},
		{476636172619. / 8159180917465, -1271469283451. / 7793814740893, -859560642026. / 4356155882851, 1723805262919. / 4571918432560},
		{6338158500785. / 11769362343261, -4970555480458. / 10924838743837, 3326578051521. / 2647936831840,
			-880713585975. / 1841400956686, -1428733748635. / 8843423958496},
		{760814592956. / 3276306540349, 760814592956. / 3276306540349, -47223648122716. / 6934462133451,
			71187472546993. / 9669769126921, -13330509492149. / 9695768672337, 11565764226357. / 8513123442827},
	}

	additiveImplicit = [AdditiveStages]additiveRow{
		{},
		{AdditiveDiagonal, AdditiveDiagonal},
		{624185399699. / 4186980696204, 624185399699. / 4186980696204, AdditiveDiagonal},
		{1258591069120. / 10082082980243, 1258591069120. / 10082082980243, -322722984531. / 8455138723562, AdditiveDiagonal},
		{-436103496990. / 5971407786587, -436103496990. / 5971407786587, -2689175662187. / 11046760208243,
			4431412449334. / 12995360898505, AdditiveDiagonal},
		{-2207373168298. / 14430576638973, -2207373168298. / 14430576638973, 242511121179. / 3358618340039,
			3145666661981. / 7780404714551, 5882073923981. / 14490790706663, AdditiveDiagonal},
		{0, 0, 9164257142617. / 17756377923965, -10812980402763. / 74029279521829, 1335994250573. / 5691609445217,
			2273837961795. / 8368240463276, AdditiveDiagonal},
	}

	additiveWeights = additiveImplicit[AdditiveStages-1]

	// The weights of the embedded method of order 3.
	additiveEmbedded = additiveRow{0, 0, 4469248916618. / 8635866897933, -621260224600. / 4094290005349,
		696572312987. / 2942599194819, 1532940081127. / 5565293938103, 2441. / 20000}
)
