"""A feature whose extra is not installed gives the command that installs it."""

import sys
from pathlib import Path

import pytest

import hilbert_tf as ht


@pytest.mark.parametrize("absent", ["jinja2", "matplotlib"])
def test_the_report_names_its_extra_in_one_line(hilbert, checkout, monkeypatch, absent):
    monkeypatch.setitem(sys.modules, absent, None)
    status, _, errors = hilbert("report", f"--model_dir={checkout}/saved_models/wiki-small")
    assert status == 1
    (line,) = errors.splitlines()
    assert line.endswith('run: pip install ".[report]"')
    assert not Path("report.html").exists()


def test_optimal_transport_names_its_extra(checkout, monkeypatch):
    monkeypatch.setitem(sys.modules, "ot", None)
    model = checkout / "saved_models/wiki-small"
    with pytest.raises(ht.HilbertError, match=r'run: pip install "\.\[transport\]"$'):
        ht.analysis.gromov_wasserstein(model, model)
