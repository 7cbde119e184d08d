"""Trains spaCy's CPU pipeline for entities. It needs spaCy alone, so it may have its own venv.

    python benchmarks/spacy_peer.py FOLDER --data DATA --seconds 600

The config is that of `spacy init config --pipeline ner --optimize efficiency`, with no vectors.
The pass over eng.train that scores best on eng.testa is saved in FOLDER.
"""

import argparse
import random
import time
from pathlib import Path
from typing import Any

from spacy.cli.init_config import init_config
from spacy.tokens import DocBin
from spacy.training.converters import conll_ner_to_docs
from spacy.training.initialize import init_nlp
from spacy.util import registry, resolve_dot_names

_SENTENCES = 10  # to a document, as `spacy convert` advises


def _converted(source: Path, target: Path) -> str:
    lines = [line for line in source.read_text("utf-8").split("\n") if "-DOCSTART-" not in line]
    text = "\n".join(lines).replace("\n\n\n", "\n\n")
    DocBin(docs=conll_ner_to_docs(text, n_sents=_SENTENCES, no_print=True)).to_disk(target)
    return str(target)


def train(data: Path, folder: Path, seconds: float) -> None:
    """No pass starts after `seconds` of CPU time."""
    folder.mkdir(parents=True, exist_ok=True)
    config = init_config(lang="en", pipeline=["ner"], optimize="efficiency")
    for name, file in (("train", "eng.train"), ("dev", "eng.testa")):
        config["paths"][name] = _converted(data / "conll2003" / file, folder / f"{name}.spacy")
    nlp = init_nlp(config)
    config = nlp.config.interpolate()
    settings = registry.resolve(config["training"])
    corpora: Any = resolve_dot_names(config, ["corpora.train", "corpora.dev"])
    examples, development = (list(corpus(nlp)) for corpus in corpora)
    started, best, passes = time.process_time(), 0.0, 0
    while time.process_time() - started < seconds:
        random.shuffle(examples)
        for batch in settings["batcher"](examples):
            nlp.update(batch, drop=settings["dropout"], sgd=settings["optimizer"])
            settings["optimizer"].step_schedules()
        score, passes = nlp.evaluate(development)["ents_f"], passes + 1
        if score > best:
            best = score
            nlp.to_disk(folder / "pipeline")
        spent = time.process_time() - started
        print(f"pass {passes}: {spent:.0f} CPU s, development F1 {100 * score:.1f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--seconds", type=float, default=600)
    arguments = parser.parse_args()
    train(arguments.data, arguments.folder, arguments.seconds)


if __name__ == "__main__":
    main()
