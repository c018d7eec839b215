import types

from benchmarks import kills


def test_kills_while_counting_training_and_saving_lose_nothing(python, checkout):
    """The benchmark itself fails if an output is damaged or a resumed run differs."""
    table = python("-m", "benchmarks.kills", "--kills=3", cwd=checkout).stdout
    assert all(f"| train | {phase} |" in table for phase in ("counting", "training", "saving"))


def test_a_run_may_end_before_any_phase_is_seen(tmp_path):
    class Instant(kills.Job):
        def _start(self, *flags):
            self._out.mkdir(parents=True, exist_ok=True)
            return types.SimpleNamespace(is_alive=lambda: False)

        _finish = _start
        _contents = _reset = lambda self: b""

    assert Instant(tmp_path, "train", None)._seconds == dict.fromkeys(kills.MARKS, 0)
