"""General solvers on ellipsoid fitting. Each maximises t with x'Sx = d and S - tI semidefinite."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Points = NDArray[np.float64]


def near_threshold(dimension: int, seed: int) -> Points:
    return np.random.default_rng([dimension, seed]).normal(size=(dimension**2 // 4 + 3, dimension))


def dual(points: Points, by_rows: bool) -> tuple[sparse.csc_matrix, Points, Points]:
    """A, b and c of the dual, which has the fewer variables: minimise Σ y, with Σ y xx' of trace 1."""
    count, dimension = points.shape
    rows, columns = (np.tril_indices if by_rows else np.triu_indices)(dimension)
    products = points[:, rows] * points[:, columns] * np.where(rows == columns, 1, np.sqrt(2))
    matrix = sparse.csc_matrix(np.vstack([(points**2).sum(axis=1), -products.T]) / dimension)
    return matrix, np.eye(1, matrix.shape[0])[0], np.ones(count)


def primal(points: Points, by_rows: bool) -> tuple[sparse.csc_matrix, Points, Points]:
    """With S and t as the variables, as cvxpy poses it."""
    count, dimension = points.shape
    rows, columns = (np.tril_indices if by_rows else np.triu_indices)(dimension)
    identity = (rows == columns).astype(float)[:, None]
    products = -dual(points, by_rows)[0][1:].T
    matrix = sparse.bmat([[products, None], [-sparse.eye(len(rows)), identity]], format="csc")
    return (
        matrix,
        np.r_[np.ones(count), np.zeros(len(rows))],
        -np.eye(1, len(rows) + 1, len(rows))[0],
    )


def clarabel_margin(points: Points) -> float:
    """On the dual it often ends in a numerical error."""
    import clarabel

    matrix, bounds, costs = primal(points, by_rows=True)
    settings = clarabel.DefaultSettings()
    settings.verbose, settings.max_threads = False, 1
    cones = [clarabel.ZeroConeT(len(points)), clarabel.PSDTriangleConeT(points.shape[1])]
    nothing = sparse.csc_matrix((len(costs), len(costs)))
    solution = clarabel.DefaultSolver(nothing, costs, matrix, bounds, cones, settings).solve()
    return -float(solution.obj_val) if "Solved" in str(solution.status) else np.nan


def scs_margin(points: Points, tolerance: float = 1e-4) -> float:
    import scs

    matrix, bounds, costs = dual(points, by_rows=False)
    data, cones = {"A": matrix, "b": bounds, "c": costs}, {"z": 1, "s": [points.shape[1]]}
    solution = scs.solve(data, cones, verbose=False, eps_abs=tolerance, eps_rel=tolerance)
    return float(solution["info"]["pobj"])


def scs_primal_margin(points: Points) -> float:
    import scs

    data = dict(zip("Abc", primal(points, by_rows=False), strict=True))
    cones = {"z": len(points), "s": [points.shape[1]]}
    return -float(scs.solve(data, cones, verbose=False)["info"]["pobj"])


def csdp_margin(points: Points) -> float:
    """P = S - tI is its first block, and t + 10 its second. Its own CPU time is all that counts."""
    (count, dimension), (rows, columns) = points.shape, np.triu_indices(points.shape[1])
    lengths = (points**2).sum(axis=1) / dimension
    lines = [f"{count}\n2\n{dimension} -1", " ".join(map(str, 1 + 10 * lengths)), "0 2 1 1 1"]
    for index, point in enumerate(points, 1):
        entries = zip(rows + 1, columns + 1, point[rows] * point[columns] / dimension, strict=True)
        lines += [f"{index} 1 {row} {column} {value:.12g}" for row, column, value in entries]
        lines.append(f"{index} 2 1 1 {lengths[index - 1]}")
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "fit.dat-s").write_text("\n".join([*lines, ""]))
        printed = subprocess.run(
            ["csdp", "fit.dat-s"], cwd=folder, capture_output=True, text=True, check=False
        ).stdout
    return float(printed.split("Primal objective value:")[1].split()[0]) - 10
