"""A transformer with random weights, small enough to make in a test."""

import string

import pytest

from auction_core._tasks.tagging.generated import generated_corpus


def save_tiny_encoder(folder, *, seed):
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    letters = string.ascii_letters + string.digits + string.punctuation
    words = sorted({word for word in generated_corpus(100, seed=0).tokens if word.isalpha()})
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *words]
    pieces += [f"##{letter}" for letter in letters]
    vocabulary = {piece: at for at, piece in enumerate(dict.fromkeys(pieces))}
    transformers.BertTokenizer(vocab=vocabulary, do_lower_case=False).save_pretrained(folder)
    config = transformers.BertConfig(
        vocab_size=len(vocabulary),
        hidden_size=32,
        num_hidden_layers=3,
        num_attention_heads=2,
        intermediate_size=32,
        max_position_embeddings=66,
        initializer_range=0.1,
    )
    torch.manual_seed(seed)
    transformers.BertModel(config).save_pretrained(folder)
    return folder
