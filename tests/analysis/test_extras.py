"""A feature whose extra is not installed gives the command that installs it."""

import sys

import pytest

import hilbert_tf as ht


def test_a_report_of_two_models_lacks_only_what_needs_an_extra(random_model, monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "ot", None)
    models = [random_model(["a", "b", "c"], dim=dim) for dim in (2, 3)]
    ht.analysis.write_report(models, tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "PIP distance" in page and 'run: pip install \\".[transport]' in page


def test_optimal_transport_names_its_extra(checkout, monkeypatch):
    monkeypatch.setitem(sys.modules, "ot", None)
    model = checkout / "saved_models/wiki-small"
    with pytest.raises(ht.HilbertError, match=r'run: pip install "\.\[transport\]"$'):
        ht.analysis.gromov_wasserstein(model, model)
