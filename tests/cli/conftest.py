import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from interplay.cli import main


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def loans():
    """Also saved as loans.csv. The status depends on the income, and on the zone less."""
    rng, n = np.random.default_rng(0), 240
    frame = pd.DataFrame(
        {
            "income": rng.uniform(500, 9000, n).round(2),
            "zone": rng.choice(["NA", "EU", "=APAC"], n),
            "postcode": rng.choice(["10001", "90210"], n),
            "age": rng.integers(20, 70, n),
        }
    )
    frame["score"] = frame["income"] / 1000 + 2 * (frame["zone"] == "NA") + (frame["postcode"] == "10001")
    frame["status"] = np.where(frame["score"] > 5.5, "good", "bad")
    frame.to_csv("loans.csv", index=False)
    return frame


@pytest.fixture
def run():
    def run(line, *more):
        done = CliRunner().invoke(main, [*line.split(), *more])
        assert done.exit_code == 0, done.output
        return done

    return run


@pytest.fixture
def table(run, tmp_path):
    def table(line, *more):
        run(line, *more, "-o", "out.json")
        return pd.DataFrame(json.loads((tmp_path / "out.json").read_text(encoding="utf-8")))

    return table


@pytest.fixture
def failure():
    def failure(line, *more):
        """The one line with which a command fails."""
        done = CliRunner().invoke(main, [*line.split(), *more])
        assert done.exit_code in (1, 2)
        assert done.stdout == ""
        *before, last = done.stderr.splitlines()
        assert last.startswith("Error: ")
        assert not any(line.startswith(("Error", "Traceback")) for line in before)
        return last

    return failure
