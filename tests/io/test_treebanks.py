"""Reading and writing CoNLL-U and bracketed trees, and scoring parses."""

import gzip
import pickle

import pytest
from treebanks import CLEAN, parsed

import fastsub as fs


def row(word, head):
    return f"{word}\tw\t_\tX\t_\t_\t{head}\tdep\t_\t_\n"


@pytest.mark.parametrize("name", ["copy.conllu", "copy.conllu.gz"])
def test_conllu_is_written_as_it_was_read(write, tmp_path, name):
    text = CLEAN.replace("\tgo\tgo", "\tNew York\u2028é\tgo")
    treebank = fs.io.read_conllu(write(text))
    first = treebank[0]
    assert (first.words, first.heads) == (["Do", "n't", "New York\u2028é"], [3, 3, 0])
    assert (first.upos[0], first.xpos[0], first.relations[0]) == ("AUX", "VB", "aux")
    assert (first.comments[0], treebank[1].words) == ("# sent_id = 1", ["#", "_"])
    fs.io.write_conllu(pickle.loads(pickle.dumps(treebank)), tmp_path / name)
    written = (tmp_path / name).read_bytes()
    assert (gzip.decompress(written) if name.endswith("gz") else written) == text.encode()


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.rstrip(),
        "\n" + CLEAN.replace("\n\n", "\n\t\t\n \n"),
        CLEAN.replace("\t", "  "),
        CLEAN.replace("_\n", "_\t\n"),
        CLEAN.replace("= 1\n", "= 1\n\n"),
        CLEAN.replace("RB\t_", "RB\t"),
    ],
)
def test_conllu_as_people_save_it(write, text):
    assert fs.io.read_conllu(write(text)) == fs.io.read_conllu(write(CLEAN))


def test_a_closing_comment_is_kept(write):
    assert fs.io.read_conllu(write(CLEAN + "# the end"))[-1].comments == ["# the end"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("My treebank\n" + row(1, 0), "line 12: .*10 columns"),
        (row(1, 0) + row(3, 1), "line 13: expected word 2"),
        (row(1, 0) + row(1, 0), "line 13: .*empty line"),
        (row(1, 0) + row(2, 3), "line 13: HEAD must be from 0 to 2"),
        (row(1, 0) + row(2, -1), "line 13: HEAD"),
        (row(1, "_") + row(2, 0), "line 12: HEAD"),
        (row(1, 0) + row(2, 0), "line 13: .*one root"),
        (row(1, 0) + row(2, 3) + row(3, 2), "line 13: .*cycle"),
        (row(1, 1), "line 12: .*cycle"),
        (row("1-2", "_"), "line 12: .*1 to 10,000 words"),
        ("".join(row(i + 1, i) for i in range(10_001)), "line 12: .*10,000 words"),
    ],
    ids=range(11),
)
def test_a_malformed_treebank_is_refused_with_its_path_and_line(write, text, message):
    with pytest.raises(ValueError, match=rf"file\.txt, {message}"):
        fs.io.read_conllu(write(CLEAN + text))


@pytest.mark.parametrize("read", [fs.io.read_conllu, fs.io.read_trees])
def test_files_with_nothing_or_another_encoding(write, read):
    with pytest.raises(ValueError, match="holds no"):
        read(write("\n\n"))
    with pytest.raises(ValueError, match="`encoding`"):
        read(write(b"(1 caf\xe9)"))


@pytest.mark.parametrize(
    "arguments", [["a b"], [["a", "b"], ["X"]], [["a\tb"]], [["a\nb"]], [[]]], ids=range(5)
)
def test_words_that_make_no_sentence(arguments):
    with pytest.raises(ValueError, match=r"list of words|line 1 of the sentence"):
        fs.io.Sentence.from_words(*arguments)


@pytest.mark.parametrize("space", [" ", "\r\n  ", "\t"])
def test_trees_in_any_layout(write, space):
    text = "\ufeff(3 (2 -LRB-) (4 (1 (2 8\xa01\\/2)) (2 É)))\n\n( (0 no))".replace(" ", space)
    first, second = fs.io.read_trees(write(text))
    assert first.words == ["(", "8\xa01/2", "É"]
    assert first.phrases == {(0, 1): 2, (1, 2): 1, (2, 3): 2, (1, 3): 4, (0, 3): 3}
    assert (first.label, second.label) == (3, 0)
    assert fs.io.read_trees(write("(good (1 a) (1 b))"))[0].phrases[0, 1] == "1"


def test_a_deep_tree_needs_no_recursion(write):
    (tree,) = fs.io.read_trees(write("(1 (2 a) " * 5000 + "(3 b)" + ")" * 5000))
    assert (len(tree.words), len(tree.phrases)) == (5001, 10_001)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("(1 (2 a)\n(1 b)", "never closed"),
        ("(1 a))", "expected a bracketed tree"),
        ("Reviews", "expected a bracketed tree"),
        ("(1 a (2 b))", "not both"),
        ("(1 (2))", "a label and a word"),
        ("((1 a) (1 b))", "no label"),
    ],
)
def test_a_malformed_tree_is_refused_with_its_path_and_line(write, text, message):
    with pytest.raises(ValueError, match=rf"file\.txt, line 2: .*{message}"):
        fs.io.read_trees(write("(1 a)\n" + text))


def test_attachment_scores():
    gold = [parsed(list("abcd"), [0, 1, 1, 1], relations=["root", "nmod:poss", "obj", "obj"])]
    found = [gold[0]._with_parse([0, 1, 1, 3], ["root", "nmod", "iobj", "obj"])]
    assert fs.evaluation.attachment_scores(gold, found) == {"uas": 0.75, "las": 0.5}
    with pytest.raises(ValueError, match="same words"):
        fs.evaluation.attachment_scores(gold, found * 2)
