"""A transformer with random weights, small enough to make in a test."""

import string

import pytest

from auction_core._tasks.tagging.generated import generated_corpus


def save_tiny_encoder(folder, *, seed, head="Model", width=32):
    """`head` may also be ForTokenClassification or ForSequenceClassification, of three labels."""
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    letters = string.ascii_letters + string.digits + string.punctuation
    words = sorted({word for word in generated_corpus(100, seed=0).tokens if word.isalpha()})
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *words]
    pieces += [f"##{letter}" for letter in letters]
    vocabulary = {piece: at for at, piece in enumerate(dict.fromkeys(pieces))}
    transformers.BertTokenizer(vocab=vocabulary, do_lower_case=False).save_pretrained(folder)
    config = transformers.BertConfig(
        vocab_size=len(vocabulary),
        hidden_size=width,
        num_hidden_layers=3,
        num_attention_heads=2,
        intermediate_size=width,
        max_position_embeddings=66,
        initializer_range=0.1 if head == "Model" else 0.5,
        num_labels=3,
    )
    torch.manual_seed(seed)
    getattr(transformers, f"Bert{head}")(config).save_pretrained(folder)
    return folder


def save_tiny_pipeline(folder):
    """A spaCy pipeline that knows a few of the generated names, under labels of its own."""
    nlp = pytest.importorskip("spacy").blank("xx")
    names = {"CITY": ["Oslo", "Paris", "Tokyo", "Cairo"], "FIRM": ["Apex Corp", "Orion", "Atlas"]}
    patterns = [{"label": label, "pattern": name} for label in names for name in names[label]]
    nlp.add_pipe("entity_ruler").add_patterns(patterns)
    nlp.to_disk(folder)
    return folder
