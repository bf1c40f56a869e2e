import numpy as np
import pytest
from problems import assert_close

import fastsub as fs

torch = pytest.importorskip("torch", reason="needs the torch extra")


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.mark.parametrize("shape", [(), (0,), (5,), (2, 3, 4)])
def test_it_is_the_projection_for_ids_of_any_shape(vectors, rng, shape):
    layer, ids = fs.torch.SubspaceEmbedding(vectors, 4), rng.integers(len(vectors), size=shape)
    expected = vectors.matrix[ids] @ layer.S.detach().numpy().T
    assert (layer.num_embeddings, layer.embedding_dim) == (len(vectors), 4)
    assert_close(layer(torch.tensor(ids)).detach().numpy(), expected)
    assert_close(layer.weight.detach().numpy()[ids], expected)


@pytest.mark.parametrize("scale", [1e-3, 1e3])
def test_outputs_start_with_a_variance_of_one(rng, scale):
    layer = fs.torch.SubspaceEmbedding(scale * rng.normal(size=(100, 50)), 200)
    assert layer.weight.var().item() == pytest.approx(1, rel=0.1)


def test_a_model_built_on_it_learns_about_words_it_never_saw(vectors):
    before = vectors.matrix.copy()
    kinds = ("positive", "negative")
    ids = torch.tensor([[vectors.words.index(f"{k}{i}") for i in range(12)] for k in kinds]).T
    model = torch.nn.Sequential(fs.torch.SubspaceEmbedding(vectors, 3), torch.nn.Linear(3, 2))
    optimizer = torch.optim.SGD(model.parameters(), 0.3, weight_decay=0.01)
    for _ in range(60):
        optimizer.zero_grad()
        logits = model(ids[:6].flatten())
        torch.nn.functional.cross_entropy(logits, torch.tensor([0, 1] * 6)).backward()
        optimizer.step()
    assert model(ids[6:]).argmax(-1).tolist() == [[0, 1]] * 6
    assert [name for name, _ in model[0].named_parameters()] == ["S"]
    assert np.array_equal(model[0].E.numpy(), before)


@pytest.mark.parametrize(("given", "found", "size"), [(0, 0, 3), (-1, 2, 3), (3, 3, 4)])
def test_padding_gives_zeros_and_leaves_the_callers_matrix_alone(given, found, size):
    matrix = torch.nn.Parameter(torch.ones(3, 2))
    layer = fs.torch.SubspaceEmbedding(matrix, 2, padding_idx=given)
    assert layer.padding_idx == found
    assert layer(torch.arange(size)).any(1).tolist() == [i != found for i in range(size)]
    assert matrix.all()


def test_it_follows_the_habits_of_modules(vectors, tmp_path):
    vectors.save(tmp_path / "vectors")
    layer = fs.torch.SubspaceEmbedding(fs.load(tmp_path / "vectors"))
    other = fs.torch.SubspaceEmbedding(np.zeros(vectors.matrix.shape))
    other.load_state_dict(layer.state_dict())
    assert torch.equal(other.weight, layer.weight)
    assert layer.double()(torch.tensor([1])).dtype == torch.float64


@pytest.mark.parametrize(
    "change",
    [{"vectors": [1, 2]}, {"vectors": [[np.nan]]}, {"subspace_dim": 0}, {"padding_idx": 2}],
)
def test_bad_arguments(change):
    with pytest.raises(ValueError, match=f"^{next(iter(change))} must"):
        fs.torch.SubspaceEmbedding(**{"vectors": [[1.0]]} | change)
