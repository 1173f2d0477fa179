from click.testing import CliRunner
from matplotlib.image import imread

from interplay.cli import main


def test_the_demo_finds_friedmans_structure_and_draws_it(tmp_path):
    done = CliRunner().invoke(main, ["demo", "-o", str(tmp_path / "new" / "folder")])
    assert done.exit_code == 0, done.output
    assert "Most important feature: x4\nStrongest pair: x1:x2\n" in done.stdout
    pictures = {path.stem: imread(path) for path in tmp_path.glob("new/folder/*.png")}
    assert {"heatmap", "network", "curves", "pairs", "zen"} <= set(pictures)
    assert all(pixels.std() > 0.05 for pixels in pictures.values())
    assert "Friedman" in (tmp_path / "new/folder/report.html").read_text(encoding="utf-8")


def test_a_folder_that_cannot_be_made_is_a_one_line_error(tmp_path):
    (tmp_path / "file").touch()
    done = CliRunner().invoke(main, ["demo", "-o", str(tmp_path / "file" / "folder")])
    assert done.exit_code == 1
    assert done.stderr.count("\n") == 1
    assert "Choose another folder" in done.stderr
