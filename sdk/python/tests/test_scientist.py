import pytest

TRIAL = {"controls": {"push": 2.0}, "times": [0.0, 0.5, 1.0]}


def brief(static):
    return {
        "universe": "slide",
        "description": "A sled.",
        "observe": ["x"],
        "start": "x = 0",
        "controls": {"push": {"min": 0.0, "max": 12.0, "unit": "px/s"}},
        "bodies": {"sled": {"x": "x", "y": 200.0, "size": [40.0, 20.0]}},
        "static": static,
        "substeps": 8,
        "sensor": "Exact.",
        "limits": {
            "experiments": 3,
            "seconds": 5.0,
            "settings": 4,
            "turns": 24,
            "seal_tries": 3,
            "allowance": 100,
            "time": 600.0,
        },
        "from_a_later_host": 1,
    }


def test_an_experiment_is_fitted_and_sealed(start):
    host = start("""
        class Fitter(Scientist):
            def investigate(self, lab):
                seen = lab.experiment(Experiment({"push": np.float32(2)}, 1))
                fit = lab.fit("x' = k", {"k": Unknown(range=(0, 9))}, [seen.dataset()])
                assert fit.stderr == {"k": None} and np.isnan(fit.covariance[0, 0])
                (question,) = lab.questions()
                point = np.full(question.trial.rows, fit.constants["k"])
                forecast = [{"x": Prediction(point, point - 1, point + np.inf)}]
                lab.seal(Seal(law="x' = k", constants=fit.constants, forecast=forecast))
    """)
    assert host.begin("investigate")["call"] == {
        "method": "experiment",
        "params": {"controls": {"push": 2.0}, "seconds": 1, "settings": {}},
    }
    readings = {"values": {"x": [0.1, None, 3.0]}, "border": {"x": [False, False, True]}}
    sure = {"confidence": {"x": [0.9, None, 0.5]}}
    readings |= sure
    assert host.send(ok={"measurement": {"trial": TRIAL, "readings": readings}})["call"] == {
        "method": "fit",
        "params": {
            "theory": {"law": "x' = k", "start": ""},
            "unknowns": {"k": {"range": [0, 9]}},
            "data": [{"trial": TRIAL, "values": {"x": [0.1, None, None]}} | sure],
            "loss": "robust",
        },
    }
    fit = {"constants": {"k": 4.0}, "stderr": {"k": None}, "covariance": [[None]], "rss": 0.0}
    fit |= {"deviance": 3.0, "readings": 2, "degrees_of_freedom": 1, "tolerance": 1e-6}
    assert host.send(ok={"fit": fit}) == {"call": {"method": "questions"}}
    question = {"stretch": False, "trial": {"settings": {"push": [1.0, 2.0]}}}
    assert host.send(ok={"questions": [question]})["call"] == {
        "method": "seal",
        "params": {
            "law": "x' = k",
            "constants": {"k": 4.0},
            "forecast": [{"x": {"point": [4, 4], "low": [3, 3], "high": [None, None]}}],
        },
    }
    assert host.send(ok="done") == {"ok": "done"}


def test_the_true_form_can_be_read_and_run(start):
    host = start("""
        class Told(Scientist):
            def investigate(self, lab):
                form = lab.true_form()
                assert form.theory is None and form.constants == {"k": (1, 3)}
                trial = Trial(settings=form.design[0].settings)
                runs = lab.simulate_true_form(Batch([{"k": 2}], [trial], tolerance=0.001))
                assert runs[0][0]["x"].sum() == 6
    """)
    assert host.begin("investigate") == {"call": {"method": "true_form"}}
    settings = {"push": [1.0, 2.0]}
    design = [{"controls": {}, "seconds": None, "settings": settings}]
    form = {"constants": {"k": [1.0, 3.0]}, "theory": None, "design": design}
    assert host.send(ok={"true_form": form})["call"] == {
        "method": "simulate_true_form",
        "params": {"constants": [{"k": 2}], "trials": [{"settings": settings}], "tolerance": 0.001},
    }
    assert host.send(ok={"runs": [[{"x": [2.0, 4.0]}]]}) == {"ok": "done"}


@pytest.mark.parametrize("static", [False, True])
def test_the_design_has_one_value_in_each_part_of_a_range(start, static):
    host = start("""
        class Explorer(Scientist):
            def investigate(self, lab):
                brief = lab.brief()
                assert brief.bodies == {"sled": Body("x", 200, size=(40, 20))}
                designs = [repr(brief.space_filling_design(seed)) for seed in (0, 0, 1)]
                assert designs[0] == designs[1] != designs[2]
                for experiment in brief.space_filling_design():
                    lab.experiment(experiment)
    """)
    host.begin("investigate")
    message, asked = host.send(ok={"brief": brief(static)}), []
    while "call" in message:
        asked.append(message["call"]["params"])
        message = host.send(ok={"measurement": {"trial": TRIAL, "readings": {"values": {}}}})
    assert message == {"ok": "done"}
    assert [each.get("seconds") for each in asked] == [None if static else 5] * 3
    if static:
        parts = [push // 1 for each in asked for push in each["settings"]["push"]]
    else:
        parts = [each["controls"]["push"] // 4 for each in asked]
    assert sorted(parts) == list(range(12 if static else 3))


def test_errors_are_typed_and_keep_their_kind_when_not_caught(start):
    host = start("""
        class Hasty(Scientist):
            def investigate(self, lab):
                try:
                    lab.seal(Seal())
                except Invalid as refusal:
                    lab.seal(Seal(explanation=str(refusal)))
    """)
    host.begin("investigate")
    retry = host.send(error={"kind": "invalid", "message": "empty", "hint": "give a law"})
    assert retry["call"]["params"]["explanation"] == "empty\nhint: give a law"
    ending = host.send(error={"kind": "closed", "message": "over"})
    assert ending == {"error": {"kind": "closed", "message": "over", "hint": None}}
