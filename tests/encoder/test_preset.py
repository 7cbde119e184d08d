"""The preset `ner-encoder`, from the command line, on a tiny random model."""

import json

from auction_core._tasks.tagging.generated import generated_corpus


def test_the_encoder_wins_its_place_and_the_saved_model_tags(auction, tiny_encoder, tmp_path):
    for name, documents, seed in ("train", 80, 0), ("test", 20, 1):
        sentences = generated_corpus(documents, seed=seed)
        rows = (json.dumps({"tokens": item.tokens, "tags": item.tags}) for item in sentences)
        (tmp_path / f"{name}.jsonl").write_text("\n".join(rows))
    model, setting = tmp_path / "ner.model", f"features.encoder.options.model={tiny_encoder}"
    command = "fit", tmp_path / "train.jsonl", "--config", "ner-encoder", "-o", model
    assert auction(*command, "--set", setting)[0] == 0
    shown = json.loads(auction("show", model, "--json")[1])
    assert shown["untested"] == 0 and "tiny[3](word)" in shown["terms"][0]["name"]
    assert json.loads(auction("evaluate", model, tmp_path / "test.jsonl", "--json")[1])["f1"] > 0.8
