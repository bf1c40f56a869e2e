"""What `make fuzz` has found, and its targets on their first inputs."""

from contextlib import suppress

import pytest
from fuzz import saved_files, text_files
from pinned import rewritten, saved

import fastsub as fs

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.mark.parametrize("name", [name for name in text_files.SEEDS if hasattr(text_files, name)])
def test_each_reader_gets_through_some_of_its_first_inputs(write, name):
    n_read = 0
    for seed in text_files.SEEDS[name]:
        for padding in range(5):  # the length chooses the options
            with suppress(ValueError):
                getattr(text_files, name)(write(seed + "\n" * padding))
                n_read += 1
    assert n_read


@pytest.mark.parametrize("number", range(len(saved_files.FILES)))
def test_each_saved_file_is_used_if_no_edit_is_made(write, tmp_path, number):
    saved_files.saved(write(bytes([number])))
    assert (tmp_path / "out").exists()


@pytest.mark.parametrize(
    "position",
    [
        {"n_blocks": 17},  # past the last, so that the epoch never ended
        {"n_blocks": None},
        {"n_pairs": None},
        {"seed": 2**64},
        {"loss": 10**400},
        {"losses": "a"},
        {"losses": [1] * 99},
    ],
    ids=range(7),
)
def test_a_checkpoint_with_an_impossible_position(tmp_path, position):
    path = rewritten(tmp_path, "checkpoint", lambda _, d: d["params"]["position"].update(position))
    with pytest.raises(ValueError, match="changed: cannot be opened"):
        fs.load(path).fit(saved("corpus"), checkpoint=path, resume=True)


@pytest.mark.parametrize(
    ("kind", "params"),
    [("embedding-model", {"losses": [10**400]}), ("neighbour-mapper", {"shape": [None, 3]})],
    ids=range(2),
)
def test_numbers_that_are_none_or_too_large(tmp_path, kind, params):
    with pytest.raises(ValueError, match="changed: cannot be opened"):
        fs.load(rewritten(tmp_path, kind, lambda _, d: d["params"].update(params)))
