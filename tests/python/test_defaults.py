"""Slips that must not cost a user a file, a secret or a right answer."""

import shutil
import subprocess

import numpy as np
import pytest
from studies import plugin, study, write


def test_a_report_replaces_an_earlier_one_and_no_other_file(shell):
    write(shell, seeds=2)
    study(shell)
    for option, ending in [("--csv", "csv"), ("--html", "html"), ("--figure", "svg")]:
        (shell.folder / f"mine.{ending}").write_text("<!DOCTYPE html><html>")
        shell.run(f"report out {option} mine.{ending}", code=2)
        assert (shell.folder / f"mine.{ending}").read_text() == "<!DOCTYPE html><html>"
        for _ in range(2):
            shell.run(f"report out {option} report.{ending}")


def test_a_misspelt_name_is_not_locked_into_a_study(shell):
    write(shell, "[[hypotheses]]\nname = 'h'\nrules = [{ of.sensor = 'orakle', below = 1 }]")
    study(shell, code=2)
    assert "did you mean `oracle`" in shell.stderr and not (shell.folder / "out").exists()


def test_no_other_user_reads_ledgers_and_no_plugin_a_study_in_its_folder(shell):
    code = """
import pathlib
class Own(sealab.Scientist):
    def investigate(self, lab):
        lab.record("files", " ".join(own.name for own in pathlib.Path(__file__).parent.rglob("*")))
"""
    own = plugin(shell, "own", "scientist", code)
    write(shell, seeds=1)
    study(shell, out="own/results")
    (result,) = shell.play(own)
    files = set(shell.payloads(result, "note")[0]["value"].split())
    assert "own.py" in files and not files & {"key", "rows.ndjson"}
    assert (shell.folder / "runs").stat().st_mode & 0o077 == 0


def test_a_unit_of_time_is_converted_and_a_misspelt_column_is_no_constant(shell):
    t = np.arange(40) / 40
    x = 4.9 * t**2 + t + np.random.default_rng(0).normal(0, 1e-3, len(t))
    np.savetxt(
        shell.folder / "a.csv",
        np.c_[1000 * t, x, t],
        delimiter=",",
        header="t (ms),depth,angle",
        comments="",
    )
    assert shell.json("measure a.csv --observe depth")[0]["acceleration"] == pytest.approx(
        9.8, rel=0.01
    )
    shell.run("fit a.csv --law angle=k*dpeth", code=2)
    assert "did you mean `depth`" in shell.stderr
    shell.run("fit a.csv --law angle=k*dpeth --fix dpeth=1")


def test_a_video_that_changes_its_size_is_refused(shell):
    line = "ffmpeg -v error -f lavfi -i testsrc=d=1:s={} -output_ts_offset {} -f mpegts -"
    parts = [
        subprocess.check_output(line.format(*own).split()) for own in [("64x48", 1), ("96x64", 2)]
    ]
    (shell.folder / "a.ts").write_bytes(b"".join(parts))
    shell.run("track a.ts --tap 9,9", code=2)
    assert "changes its size" in shell.stderr


@pytest.mark.slow
def test_a_batch_is_judged_again_once_a_missing_program_is_installed(shell):
    shell.run("simulate orbit --seconds 0.1 --video a.mp4")
    (shell.folder / "plan.toml").write_text(
        "claims = [{ says = 's', check = 'text', text = 'GO' }]"
    )
    (shell.folder / "all.toml").write_text("clips = [{ video = 'a.mp4', plan = 'plan.toml' }]")
    (shell.folder / "bin").mkdir()
    shell.environment["PATH"] = str(shell.folder / "bin")
    for programs, verdict in [(["ffmpeg", "ffprobe"], "unknown"), (["tesseract"], "contradicted")]:
        for program in programs:
            (shell.folder / "bin" / program).symlink_to(shutil.which(program))
        assert shell.json("problem critic --manifest all.toml")[0]["clips"][0]["verdict"] == verdict


@pytest.mark.parametrize(
    "header, line, cause",
    [
        ("t (s),x (m),y (cm)", "measure a.csv", "differ in their units"),
        ("t (frames),x,y", "measure a.csv", "no known unit of time"),
        ("Time (1/1000 s),x,y", "measure a.csv", "no known unit of time"),
        ("t,x,Y", "fit a.csv --law x'=a;y'=b", "did you mean `Y`"),
    ],
)
def test_a_doubtful_column_is_refused(shell, header, line, cause):
    (shell.folder / "a.csv").write_text(header + "".join(f"\n{n},{n},{n * n}" for n in range(40)))
    shell.run(line, code=2)
    assert cause in shell.stderr


def test_decimal_commas_in_a_pair_and_curly_quotes_are_named(shell):
    write(shell, "[[hypotheses]]\nname = 'h'\nrules = [{ of = {}, outside = [0,1, 0,5] }]")
    study(shell, code=2)
    assert "too many items in `hypotheses.rules.outside`" in shell.stderr
    (shell.folder / "a.toml").write_text("name = “slide”")
    shell.run("simulate a.toml", code=2)
    assert "curly quotes" in shell.stderr


def test_a_page_that_nobody_named_replaces_no_file_of_the_user(shell):
    write(shell, seeds=1)
    for page in ["ellipsoid/report.html", "report.html"]:
        (shell.folder / "out/ellipsoid").mkdir(parents=True, exist_ok=True)
        (shell.folder / "out" / page).write_text("mine")
    for line in ["problem ellipsoid measure --d 6 --trials 50", "study trial.toml"]:
        assert "The page is" not in shell.run(f"{line} --out out")
        assert "is not replaced" in shell.stderr
    assert {page.read_text() for page in shell.folder.rglob("report.html")} == {"mine"}
