import numpy as np
from sealab import Lab, Prediction, Scientist, Seal


class Averager(Scientist):
    """Forecasts that each observable stays at the median of its readings."""

    def investigate(self, lab: Lab) -> None:
        brief = lab.brief()
        data = [lab.experiment(each).dataset() for each in brief.space_filling_design()]
        bands = {}
        for name in brief.observe:
            readings = np.concatenate([each.values[name] for each in data])
            seen = readings[np.isfinite(readings)]  # A gap is NaN.
            # A point, then the two ends of a central 80% interval.
            bands[name] = np.quantile(seen if seen.size else [0.0], [0.5, 0.1, 0.9])
        forecast = []
        for question in lab.questions():
            rows = np.ones(question.trial.rows)
            forecast.append({name: Prediction(*np.outer(bands[name], rows)) for name in bands})
        lab.seal(Seal(forecast=forecast))
