"""Loading an author's file, and surviving what it does."""

import pytest

SOLVE = {"arguments": []}
DONE = {"ok": "done"}


def test_stray_output_and_input_leave_the_protocol_alone(start):
    host = start("""
        import ctypes, os, subprocess, sys
        print("at import")
        class Loud(Problem):
            def solve(self, arguments, notebook):
                os.write(1, b"descriptor\\n")
                ctypes.CDLL(None).puts(b"from C")
                child = "import sys; print('child read', len(sys.stdin.read()))"
                subprocess.run([sys.executable, "-c", child])
                try:
                    input()
                except EOFError:
                    return Findings("no input")
    """)
    assert host.begin("solve", SOLVE)["ok"]["findings"]["summary"] == "no input"
    printed = set(host.hang_up().splitlines())
    assert printed == {"at import", "descriptor", "from C", "child read 0"}


def test_only_a_concrete_class_of_the_file_itself_is_served(start, tmp_path):
    (tmp_path / "neighbour.py").write_text(
        "import sealab\n"
        "class Base(sealab.Problem):\n"
        "    def solve(self, *_): return sealab.Findings(type(self).__name__)\n"
    )
    host = start("""
        from neighbour import Base
        class Unfinished(Scientist): pass
        class Mine(Base): pass
        Alias = Mine
    """)
    host.kind = "problem"
    assert host.begin("solve", SOLVE)["ok"]["findings"]["summary"] == "Mine"
    assert not (tmp_path / "__pycache__").exists()


@pytest.mark.parametrize(
    ("text", "message", "hint"),
    [
        ("\n", "plugin.py defines no plugin", "subclass"),
        ("\nclass A(Scientist): pass", "defines no plugin", "`A` lacks the method `investigate`"),
        (
            "\nclass A(Problem): solve = print\nclass B(A): pass",
            "several plugins: `A`, `B`",
            "keep one",
        ),
        ("\nimport absent", "'absent'\n  plugin.py:2 in <module>: import absent", ""),
        ("\nif", "SyntaxError: invalid syntax\n  File", ""),
        ("\nraise SystemExit(3)", "SystemExit: 3", ""),
    ],
)
def test_a_file_that_cannot_be_served_says_why(start, text, message, hint):
    error = start(text).open()["error"]
    assert error["kind"] == "failed"
    assert message in error["message"]
    assert hint in (error["hint"] or "")


def test_a_crash_shows_only_the_authors_frames_and_the_process_goes_on(start):
    host = start("""
        import json
        class Reader(Problem):
            def solve(self, arguments, notebook):
                return Findings(parse(arguments[0]))
        def parse(text):
            return json.loads(text)
    """)
    assert host.begin("solve", {"arguments": [""]})["error"]["message"].splitlines() == [
        "json.decoder.JSONDecodeError: Expecting value: line 1 column 1 (char 0)",
        "  plugin.py:5 in solve: return Findings(parse(arguments[0]))",
        "  plugin.py:7 in parse: return json.loads(text)",
    ]
    assert host.call("solve", {"arguments": ['"fine"']})["ok"]["findings"]["summary"] == "fine"


@pytest.mark.parametrize(
    ("body", "kind", "message"),
    [
        ("raise Invalid('no such table')", "invalid", "no such table"),
        ("return None", "failed", "`solve` must return `Findings`, not `NoneType`"),
        ("return Findings(values={'z': 1j})", "failed", "`complex` cannot be sent"),
        ("raise ValueError('\\ud800')", "failed", "ValueError: ?"),
    ],
)
def test_a_bad_answer_becomes_an_error(start, body, kind, message):
    host = start(f"\nclass A(Problem):\n  def solve(self, *_): {body}")
    error = host.begin("solve", SOLVE)["error"]
    assert error["kind"] == kind
    assert message in error["message"]


def test_a_call_for_another_kind_or_version_is_refused(start):
    host = start("\nclass A(Problem): solve = print")
    assert "not served" in host.begin("investigate")["error"]["message"]
    host.kind = "scientist"
    assert "its code is a" in host.open()["error"]["message"]
    error = host.send(version=2, call={"method": "describe"})["error"]
    assert error["message"] == "the host speaks interface version 2, and this SDK version 1"


def test_hanging_up_ends_a_plugin_that_retries_for_ever(start):
    host = start("""
        class Stubborn(Scientist):
            def investigate(self, lab):
                while True:
                    try:
                        lab.brief()
                    except Exception:
                        pass
    """)
    assert host.begin("investigate") == {"call": {"method": "brief"}}
    assert host.hang_up() == ""


def test_threads_get_their_own_replies(start):
    host = start("""
        from concurrent.futures import ThreadPoolExecutor
        class Parallel(Scientist):
            def investigate(self, lab):
                def echo(number):
                    return lab.simulate(str(number), Batch([], []))[0][0]["x"][0]
                assert list(ThreadPoolExecutor(4).map(echo, range(50))) == list(range(50))
    """)
    message = host.begin("investigate")
    for _ in range(50):
        number = int(message["call"]["params"]["theory"]["law"])
        message = host.send(ok={"runs": [[{"x": [number]}]]})
    assert message == DONE
