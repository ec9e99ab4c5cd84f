def test_a_problem_seals_plays_records_and_reports(start):
    host = start("""
        class Wager(Problem):
            def solve(self, arguments, notebook):
                notebook.seal("passes", None)
                score = notebook.play(EpisodePlan(*arguments, seed=np.int64(4)))
                notebook.record("passes", np.bool_(score.passed))
                table = Table("Errors", ["error", "other"], [(score.error, np.nan)])
                return Findings("It passes.", {"range": np.arange(2)}, [table])
    """)
    sealing = host.begin("solve", {"arguments": ["orbit", "oracle", "idle"]})
    assert sealing["call"] == {"method": "predict", "params": {"label": "passes", "value": None}}
    plan = {"universe": "orbit", "sensor": "oracle", "scientist": "idle", "camera": 0, "seed": 4}
    assert host.send(ok="done")["call"] == {"method": "play", "params": plan}
    score = {"forfeit": False, "error": 0.25, "pass": True, "stretch_error": 1.0, "strict": False}
    score |= {"coverage": 0.0, "interval_score": 1.0, "reward": 0.5}
    recording = host.send(ok={"score": score})
    assert recording["call"] == {"method": "record", "params": {"label": "passes", "value": True}}
    assert host.send(ok="done")["ok"]["findings"] == {
        "summary": "It passes.",
        "values": {"range": [0, 1]},
        "tables": [{"title": "Errors", "columns": ["error", "other"], "rows": [[0.25, None]]}],
        "charts": [],
    }
