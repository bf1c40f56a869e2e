"""Tiny transformers with random weights, and a tokenizer of each family."""

import random
import string

WORDS = ["good", "bad", "play", "Paris", "paris", "!", "a+b"]
ENDINGS = ["ing", "ful"]
SPECIAL = {"pad_token": "<pad>", "unk_token": "<unk>", "cls_token": "<s>", "sep_token": "</s>"}
DIM = 8


def phrases(n, seed=0):
    """Distinct texts of those words."""
    rng, words = random.Random(seed), ["good", "bad", "play", "playing", "playful", "paris"]
    found = {" ".join(rng.choices(words, k=rng.randint(1, 6))): None for _ in range(20 * n)}
    return list(found)[:n]


def word_piece():
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers

    pieces = [*SPECIAL.values(), "[unused0]", *WORDS, *(f"##{ending}" for ending in ENDINGS)]
    made = Tokenizer(models.WordPiece(_numbered(pieces), unk_token="<unk>"))
    made.pre_tokenizer, made.decoder = pre_tokenizers.BertPreTokenizer(), decoders.WordPiece()
    return made


def byte_pairs():
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers

    pieces = [*SPECIAL.values(), *(f"Ġ{word}" for word in WORDS), *ENDINGS, "Ġ"]
    numbered = _numbered([*pieces, *string.ascii_letters])
    made = Tokenizer(models.BPE(numbered, [], unk_token="<unk>", ignore_merges=True))
    made.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    made.decoder = decoders.ByteLevel()
    return made


def sentence_piece():
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers

    pieces = [*SPECIAL.values(), *(f"▁{word}" for word in WORDS), *ENDINGS, "▁"]
    made = Tokenizer(models.Unigram([(piece, -1.0) for piece in pieces], unk_id=1))
    made.pre_tokenizer, made.decoder = pre_tokenizers.Metaspace(), decoders.Metaspace()
    return made


def _numbered(pieces):
    return {piece: number for number, piece in enumerate(pieces)}


def save_encoder(folder, family=word_piece, architecture="BertModel", seed=0, **settings):
    """By default a plain transformer, with no pooling of its own."""
    import torch
    import transformers
    from tokenizers.processors import TemplateProcessing

    pieces = family()
    ends = [("<s>", 2), ("</s>", 3)]
    pieces.post_processor = TemplateProcessing("<s> $A </s>", special_tokens=ends)
    special = dict(SPECIAL)
    if family is byte_pairs:  # like GPT-2's, it cannot pad
        special["eos_token"] = special.pop("pad_token")
    transformers.PreTrainedTokenizerFast(tokenizer_object=pieces, **special).save_pretrained(folder)
    model = getattr(transformers, architecture)
    config = model.config_class(
        vocab_size=pieces.get_vocab_size(),
        hidden_size=DIM,
        intermediate_size=DIM,
        num_hidden_layers=1,
        num_attention_heads=1,
        max_position_embeddings=16,
        initializer_range=0.5,
        **settings,
    )
    torch.manual_seed(seed)
    model(config).save_pretrained(folder)
    return folder
