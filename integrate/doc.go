// Package integrate solves ordinary differential equations with adaptive Runge-Kutta methods.
// It operates on slices of numbers and imports no model.
//
// [Solve] takes y′ = f(t, y) and returns y at the requested times. A [Method] leaves the loop to the caller, who can
// then supply an error norm, resize the state between steps and distribute each stage over threads.
// Steps do not allocate.
//
// A [Stepper] uses the explicit 5(4) pair of Tsitouras (2011). For a large, slowly changing system, such as a master
// equation, it can switch to the ten-stage fourth-order method of Ketcheson (2008), whose stages are cheaper and
// whose stable steps are 3.5 times as long. Between close breakpoints it can use the classical method of order 4.
// A system that can compute its Taylor coefficients may supply an [Expansion]
// instead. [Additive] is an implicit-explicit method for stiff systems.
package integrate
