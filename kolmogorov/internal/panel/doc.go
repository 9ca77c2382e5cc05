// Package panel integrates the forward equations of the base Elephant model implicitly, at a cost that grows
// like √t and does not depend on the fastest rate.
//
// The coordinates are v, s and m = (k − |s|)/2. A firing either raises |s| and keeps m, or lowers |s| and raises m by 1.
// The outputs are integrals of the law against functions that are smooth in log m, so m is divided into geometrically
// growing panels, each with a Galerkin approximation on 8 nodes; v and s stay exact. The joint law is not represented.
//
// The generator is A(a) = A(0) + aB for the input rate a. Its resolvent takes one substitution in v and one block-tridiagonal
// solve in s for each panel, and the coupling adds one rank for each class. docs/long-horizon.md has the error control.
package panel
