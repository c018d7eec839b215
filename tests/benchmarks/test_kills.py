from benchmarks import kills


def test_kills_while_counting_training_and_saving_lose_nothing(python, checkout):
    """The benchmark itself fails if an output is damaged or a resumed run differs."""
    table = python("-m", "benchmarks.kills", "--kills=3", cwd=checkout).stdout
    assert all(f"| train | {phase} |" in table for phase in ("counting", "training", "saving"))


def test_a_phase_that_was_never_seen_takes_no_time():
    seconds = kills.phase_seconds({"counting": 1, "training": 3}, ended=2.5)
    assert seconds == {"counting": 2, "training": 0, "saving": 0}
