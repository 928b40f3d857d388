import runpy

import numba


def test_a_kernel_runs_where_nothing_can_be_cached(tmp_path, monkeypatch):
    # A file in the place of each folder stops even an administrator.
    (tmp_path / "__pycache__").touch()
    monkeypatch.setenv("HOME", str(tmp_path / "__pycache__"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "__pycache__"))
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    module = tmp_path / "doubling.py"
    module.write_text("from aam.kernels import kernel\n@kernel\ndef double(x):\n    return 2 * x\n")

    double = runpy.run_path(str(module))["double"]
    assert double(21) == 42
    assert double.signatures
