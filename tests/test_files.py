import pytest

from interplay.files import replacing, spreadsheet_safe


def test_the_file_appears_only_at_the_end_with_ordinary_permissions(tmp_path):
    path, plain = tmp_path / "out.html", tmp_path / "plain"
    with replacing(path) as temporary:
        temporary.write_text("new")
        assert (temporary.parent, temporary.suffix, path.exists()) == (tmp_path, ".html", False)
    plain.touch()
    assert path.read_text() == "new" and path.stat().st_mode == plain.stat().st_mode


def test_an_interruption_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "out.csv"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), replacing(path) as temporary:
        temporary.write_text("half")
        raise KeyboardInterrupt
    assert path.read_text() == "old" and list(tmp_path.iterdir()) == [path]


def test_a_link_and_its_files_permissions_survive(tmp_path):
    real, link = tmp_path / "real.csv", tmp_path / "link.csv"
    real.touch(0o600)
    link.symlink_to(real)
    with replacing(link) as temporary:
        temporary.write_text("new")
    assert link.is_symlink() and real.read_text() == "new" and real.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(("name", "message"), [("absent/out.csv", "no folder"), (".", "is a folder")])
def test_a_bad_path_fails_on_entry(tmp_path, name, message):
    with pytest.raises(OSError, match=message), replacing(tmp_path / name):
        pytest.fail("the work began")


@pytest.mark.parametrize("text", ["=1+1", "+1", "-x", "@SUM(A1)", "\tx", "\rx", " =1"])
def test_formulas_become_text(text):
    assert spreadsheet_safe(text) == f"'{text}"
