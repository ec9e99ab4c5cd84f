from dataclasses import dataclass

from sealab import Footage, Readings, Sensor, SensorCard, View


@dataclass
class Noisy(Sensor):
    """Adds Gaussian noise to the truth. Each field is an option, as in `{{name}}:gain=2`."""

    gain: float = 1.0

    def describe(self) -> SensorCard:
        # Ask for "frames" instead to track the bodies of `view.clip()` through `footage`.
        return SensorCard("truth", "Each reading has independent Gaussian noise.")

    def sense(self, view: View, footage: Footage) -> Readings:
        truth = view.truth()
        random = truth.random()  # Seeded by the host, so that an episode can be repeated.
        values = {
            name: column + random.normal(0, self.gain * truth.noise[name], len(column))
            for name, column in truth.values.items()
        }
        return Readings(values)
