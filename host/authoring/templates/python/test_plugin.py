from pathlib import Path

from sealab import assert_conforms


def test_conforms() -> None:
    assert_conforms(Path(__file__).parent)
