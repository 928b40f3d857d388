import os
import runpy


def test_a_kernel_runs_where_nothing_can_be_cached(tmp_path, monkeypatch):
    def read_only(path, **_):
        raise PermissionError(path)

    module = tmp_path / "doubling.py"
    module.write_text("from aam.kernels import kernel\n@kernel\ndef double(x):\n    return 2 * x\n")

    monkeypatch.setattr(os, "makedirs", read_only)
    double = runpy.run_path(str(module))["double"]
    assert double(21) == 42
    assert double.signatures
    assert double.stats.cache_path is None
