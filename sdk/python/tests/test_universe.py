import pytest

UNIVERSE = """
    class Line(Universe):
        def describe(self):
            return {blueprint}
        def run(self, form, constants, trial):
            along = trial.settings.get("a", trial.times)
            return dict(x=constants[form] / along)
"""


@pytest.mark.parametrize(
    "blueprint",
    ["'forms.k.constants.k = [1, 2]'", "{'forms': {'k': {'constants': {'k': (1, 2)}}}}"],
)
def test_a_blueprint_is_toml_or_a_dict(start, blueprint):
    reply = start(UNIVERSE.format(blueprint=blueprint)).begin("describe")
    assert reply == {"ok": {"blueprint": {"forms": {"k": {"constants": {"k": [1, 2]}}}}}}


def test_bad_toml_is_refused_with_its_place(start):
    error = start(UNIVERSE.format(blueprint="'name = '")).begin("describe")["error"]
    assert error["kind"] == "invalid"
    assert error["message"] == "the blueprint is not TOML: Invalid value (at end of document)"


def test_every_trial_runs_under_every_set_of_constants_to_the_last_bit(start):
    trials = [{"controls": {}, "times": [0.0, 3.0]}, {"settings": {"a": [7.0]}}]
    batch = {"constants": [{"k": 1.0}, {"k": 2.0}], "trials": trials}
    reply = start(UNIVERSE.format(blueprint="''")).begin("run", {"form": "k", "batch": batch})
    assert reply["ok"]["runs"] == [[{"x": [None, k / 3]}, {"x": [k / 7]}] for k in (1, 2)]
