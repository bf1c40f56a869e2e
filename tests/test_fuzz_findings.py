"""What `make fuzz` has found, and its targets on their first inputs."""

import re
from pathlib import Path

import pytest
from fuzz import saved_files, text_files
from fuzz.targets import home_of, seeds_of
from pinned import rewritten, saved

import fastsub as fs

pytestmark = pytest.mark.filterwarnings("ignore")

N_CHOICES = 12  # of options; no target has more
# Each is a target, and how its seed starts. Every other seed is read under the default options.
NEED_OPTIONS = [("labelled", "a,text,b,c"), ("recognition", "a,text,b,c")]
FIRST_INPUTS = [
    pytest.param(name, seed, id=f"{name}-{number}")
    for name, seeds in text_files.SEEDS.items()
    for number, seed in enumerate(seeds)
    if hasattr(text_files, name)
]


def test_each_target_has_its_code_and_first_inputs_that_are_not_cut():
    pytest.importorskip("pyarrow", reason="needs the parquet extra")
    folder = Path(__file__).parent
    recipe = (folder.parent / "Makefile").read_text().replace("\\\n", "")
    in_c, loaders = map(str.split, re.findall("FUZZ_(?:C|LOADERS) := (.*)", recipe))
    assert set(in_c) == {path.stem for path in folder.glob("fuzz/*.c")}
    for name in in_c + loaders:
        assert hasattr(home_of(name), name) == (name in loaders)
        assert max(map(len, seeds_of(name))) <= int(re.search(r"-max_len=(\d+)", recipe)[1])


@pytest.fixture
def is_read(write, tmp_path, monkeypatch):
    """Whether a target gets something from a seed, under a choice of options. 0 is the defaults."""
    results = []

    def recording(reader):
        def read(*arguments, **options):
            results.append(reader(*arguments, **options))
            return results[-1]

        return read

    for module in (fs.io, text_files):
        for name in [name for name in dir(module) if name.startswith("read_")]:
            monkeypatch.setattr(module, name, recording(getattr(module, name)))

    def is_read(name, seed, choice):
        monkeypatch.setattr(text_files, "_choose", lambda _, *own: own[choice % len(own)])
        try:
            getattr(text_files, name)(write(seed))
        except ValueError:
            return name == "word_lists" and any(results)  # it has three readers, and one will do
        parts = [part for own in results for part in (own if type(own) is tuple else [own])]
        return all(parts) and all(path.stat().st_size for path in tmp_path.glob("out"))

    return is_read


@pytest.mark.parametrize(("name", "seed"), FIRST_INPUTS)
def test_each_first_input_is_read_unless_it_is_listed(is_read, name, seed):
    if name == "workbook":
        pytest.importorskip("python_calamine", reason="needs the excel extra")
    needs_options = any(name == own and seed.startswith(start) for own, start in NEED_OPTIONS)
    assert is_read(name, seed, 0) != needs_options
    assert any(is_read(name, seed, n) for n in range(N_CHOICES))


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


def test_parquet_whose_statistics_do_not_fit_its_schema(write, tmp_path):
    pytest.importorskip("pyarrow", reason="needs the parquet extra")
    optional, required = b"\x25\x02\x18\x04text", b"\x25\x00\x18\x04text"
    path = write(seeds_of("parquet")[0].replace(optional, required), "a.parquet")
    with pytest.raises(ValueError, match="not Parquet, or damaged"):
        fs.io.read_labelled(path)
    model = fs.load(saved("classifier-2"))
    with pytest.raises(ValueError, match="not Parquet, or damaged"):
        fs.filter_files(model, path, tmp_path / "out", keep=model.classes_)
