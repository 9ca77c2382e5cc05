"""Solve the model without memory on a graph: beta' = a (1 - beta) - (1 + gamma) beta, with a = W beta."""

import argparse
import sys
import time

import numpy as np
from scipy.integrate import solve_ivp
from scipy.sparse import csr_array


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("edges", help="CSV file with the columns source and target, which count from 1")
    for name, default in {"types": 1000, "gamma": 0.5, "until": 20, "tol": 1e-9}.items():
        parser.add_argument("--" + name, type=type(default), default=default)
    o = parser.parse_args()

    sources, targets = np.loadtxt(o.edges, dtype=int, delimiter=",", skiprows=1).T - 1
    weights = csr_array((np.ones(len(sources)), (targets, sources)), shape=(o.types, o.types))
    times = np.arange(o.until + 1.0)
    start = time.perf_counter()
    run = solve_ivp(
        lambda _, beta: (weights @ beta) * (1 - beta) - (1 + o.gamma) * beta,
        (0, o.until),
        np.ones(o.types),
        "DOP853",
        times,
        rtol=o.tol,
        atol=o.tol,
    )
    seconds = time.perf_counter() - start
    print("t,beta")
    for t, value in zip(times, run.y.mean(axis=0), strict=True):
        print(f"{t:g},{value:.15g}")
    print(f"seconds={seconds:.5f} unknowns={o.types} evaluations={run.nfev}", file=sys.stderr)


if __name__ == "__main__":
    main()
