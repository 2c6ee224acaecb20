import pytest

from wordtone.errors import WordtoneError
from wordtone.files import atomic, check_free


def test_the_file_appears_only_at_the_end_with_normal_permissions(tmp_path):
    target = tmp_path / "a" / "b" / "out.cube"
    with atomic(target) as temporary:
        assert (temporary.parent, temporary.suffix, temporary.name[0]) == (target.parent, ".cube", ".")
        temporary.write_text("new")
        assert not target.exists()
    (tmp_path / "plain").touch()
    assert list(target.parent.iterdir()) == [target]
    assert target.stat().st_mode == (tmp_path / "plain").stat().st_mode


def test_an_interruption_leaves_nothing(tmp_path):
    with pytest.raises(KeyboardInterrupt), atomic(tmp_path / "a" / "b" / "out") as temporary:
        temporary.write_text("half")
        raise KeyboardInterrupt
    assert not list(tmp_path.iterdir())


def test_a_file_is_replaced_only_by_force_and_only_on_success(tmp_path):
    target = tmp_path / "out"
    target.write_text("old")
    with pytest.raises(WordtoneError, match="--force"), atomic(target):
        pass
    with pytest.raises(WordtoneError, match="No space left"), atomic(target, force=True):
        raise OSError(28, "No space left on device")
    assert target.read_text() == "old"
    with atomic(target, force=True) as temporary:
        temporary.write_text("new")
    assert target.read_text() == "new"


def test_a_name_taken_during_the_write_is_not_replaced(tmp_path):
    target = tmp_path / "out"
    with pytest.raises(WordtoneError, match="already exists"), atomic(target):
        target.write_text("theirs")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["theirs"]


def test_impossible_targets_are_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(WordtoneError, match="is a folder"):
        check_free(tmp_path, True)
    with pytest.raises(WordtoneError, match="not a folder"):
        check_free(tmp_path / "file" / "out", True)
    with pytest.raises(WordtoneError, match="cannot write"), atomic(tmp_path / ("x" * 300)):
        pass
