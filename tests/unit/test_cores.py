"""How many processes run by default."""

import pytest
from support.files import write

from opforge.system import workers


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, 64),
        ({"cpu.max": "max 100000\n"}, 64),
        ({"cpu.max": "250000 100000\n"}, 3),
        ({"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, 64),
        ({"cpu/cpu.cfs_quota_us": "50000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 1),
    ],
)
def test_a_containers_quota_limits_the_cores(tmp_path, monkeypatch, files, expected):
    for name, text in files.items():
        write(tmp_path / name, text)
    monkeypatch.setattr(workers, "_CGROUP", str(tmp_path))
    monkeypatch.setattr(workers.os, "sched_getaffinity", lambda _: range(64), raising=False)
    assert workers.cores() == expected
