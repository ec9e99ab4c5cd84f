import pytest
from sealab import assert_conforms


def test_the_hosts_verdict_decides_and_its_report_is_shown(tmp_path, monkeypatch):
    host = tmp_path / "sealab"
    host.write_text('#!/bin/sh\necho "$@"; echo because >&2; test -d "$3"\n')
    host.chmod(0o755)
    monkeypatch.setenv("SEALAB", str(host))
    assert_conforms(tmp_path)
    with pytest.raises(AssertionError, match="not conform:\nplugin check /.*/absent\nbecause"):
        assert_conforms(tmp_path / "absent")


def test_a_missing_host_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("SEALAB", str(tmp_path / "absent"))
    with pytest.raises(AssertionError, match="cannot run .*absent.*set SEALAB"):
        assert_conforms(tmp_path)
