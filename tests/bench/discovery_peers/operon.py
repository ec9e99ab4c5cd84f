"""pyoperon's genetic programming, on smoothed accelerations."""

from collections.abc import Callable
from typing import Any

import numpy as np
from common import Json
from pyoperon.sklearn import SymbolicRegressor

from .forecast import Laws
from .recorded import Array, Episode
from .smoothing import pieces

# The first of each is where tuning starts.
CHOICES: dict[str, list[Any]] = {
    # One formula serves both axes, and is told which one it is on.
    "mirrored": [True, False],
    "symbols": ["add,sub,mul,div", "add,sub,mul", "add,sub,mul,aq,pow,exp,sin,tanh"],
    "order": [4, 5],
    "stiffer": [1, 0.1],
    "trim": [6, 12],
    "max_length": [25, 12, 45],
    "population": [300, 1000],
    "local_steps": [5, 1],
    "evaluations": [100_000, 400_000],
}
# Smoothing leaves neighbouring frames nearly alike.
STRIDE = 3
# From the accurate end of each axis's Pareto front.
MOST_FORMULAS = 8
FUNCTIONS = {name: getattr(np, name) for name in ["exp", "sin", "sqrt", "tanh"]}

Formula = Callable[[dict[str, Array]], Array]


def propose(episode: Episode, settings: Json) -> Laws:
    smooth = list(pieces(episode, settings["order"], settings["stiffer"]))

    def inner(field: str) -> Array:
        """Smoothers are poor at their ends."""
        trims = (min(settings["trim"], len(piece.t) // 3) for piece in smooth)
        parts = zip(smooth, trims, strict=True)
        return np.concatenate([getattr(piece, field)[n:-n:STRIDE] for piece, n in parts])

    state, target = (inner("position"), inner("velocity"), inner("t")), inner("acceleration")
    axes = range(target.shape[1])
    inputs = [_inputs(axis, *state) for axis in axes]
    if settings["mirrored"]:
        both = {name: np.concatenate([each[name] for each in inputs]) for name in inputs[0]}
        fronts = [_front(both, target.T.ravel(), settings)] * len(axes)
        choices = np.array([np.arange(len(fronts[0]))] * len(axes))
    else:
        fronts = [_front(inputs[axis], target[:, axis], settings)[:MOST_FORMULAS] for axis in axes]
        choices = np.indices([len(front) for front in fronts]).reshape(len(axes), -1)

    def acceleration(position: Array, velocity: Array, t: float) -> Array:
        result = np.empty_like(position)
        for axis in axes:
            values = _inputs(axis, position, velocity, t)
            for index, (formula, _) in enumerate(fronts[axis]):
                laws = choices[axis] == index
                result[laws, :, axis] = formula({name: it[laws] for name, it in values.items()})
        return result

    sizes = [np.array([size for _, size in fronts[axis]])[choices[axis]] for axis in axes]
    return Laws(acceleration, np.sum(sizes[: 1 if settings["mirrored"] else None], axis=0))


def _inputs(axis: int, position: Array, velocity: Array, t: Array | float) -> dict[str, Array]:
    own = position[..., axis]
    inputs = {"x": own, "v": velocity[..., axis], "t": np.full_like(own, t)}
    inputs["speed"] = np.sqrt((velocity**2).sum(axis=-1) + 1e-3)
    if position.shape[-1] == 2:
        r = np.sqrt((position**2).sum(axis=-1) + 1e-3)
        inputs |= {"r": r, "outward": own / r, "inverse_square": own / r**3}
        inputs["other"] = position[..., 1 - axis]
        inputs["across"] = velocity[..., 1 - axis] * (1 - 2 * axis)
        inputs["axis"] = np.full_like(own, axis)
    return inputs


def _front(inputs: dict[str, Array], target: Array, settings: Json) -> list[tuple[Formula, int]]:
    """Formulas that trade error against length, the most accurate first, with their sizes."""
    inputs = {name: column for name, column in inputs.items() if np.ptp(column) > 0}
    regressor = SymbolicRegressor(
        allowed_symbols=f"{settings['symbols']},constant,variable",
        objectives=["r2", "length"],
        max_length=settings["max_length"],
        population_size=settings["population"],
        optimizer_iterations=settings["local_steps"],
        max_evaluations=settings["evaluations"],
        n_threads=1,
        random_state=0,
    ).fit(np.asfortranarray(np.column_stack(list(inputs.values()))), target)

    def compiled(tree: object) -> Formula:
        text = regressor.get_model_string(tree, 9, list(inputs)).replace("^", "**")
        code = compile(text, "formula", "eval")
        return lambda values: eval(code, FUNCTIONS, values)

    front = sorted(regressor.pareto_front_, key=lambda model: model["mean_squared_error"])
    return [(compiled(model["tree"]), model["tree"].CoefficientsCount) for model in front]
