"""What rules, a pretrained tagger and "none of these" bring.

    python benchmarks/rules.py anatomy ratio bert scope --data DATA [--seeds 3] [--development]

DATA holds anatomy/, wikigold/ and documents/banking77/. Each seed draws its own training rows.
With --development, scores are on other rows of the training files, and no test file is read.
"""

import argparse
import time
import warnings
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from ruamel.yaml import YAML
from sklearn.linear_model import LogisticRegressionCV
from sklearn.metrics import roc_auc_score

from auction_core import Auction
from auction_core.text import Corpus, DocumentClassifier, Tagger, read_conll

SENTENCES, SCORED = 200, 400
INTENTS, EXAMPLES = 30, 5
BERT, MINILM = "dslim/bert-base-NER", "sentence-transformers/all-MiniLM-L6-v2"


def picked(corpus: Corpus, places: Iterable[int]) -> Corpus:
    sentences = [corpus[int(at)] for at in places]
    return Corpus.from_sentences([s.tokens for s in sentences], [s.tags or [] for s in sentences])


def useless_rules(corpus: Corpus, rng: np.random.Generator) -> dict[str, Any]:
    """Fifty: 25 lists of eight words drawn from the vocabulary, and 25 pairs of letters."""
    words = sorted(Counter(token.lower() for token in corpus.tokens if token.isalpha()))
    lists = [rng.choice(words, 8, replace=False).tolist() for _ in range(25)]
    pairs = ["{}.?{}".format(*rng.choice(list("abcdefghiklmnoprstuvy"), 2)) for _ in range(25)]
    return {f"useless {at}": rule for at, rule in enumerate([*lists, *pairs])}


def anatomy(data: Path, seed: int, development: bool) -> dict[str, float]:
    whole, rng = read_conll(data / "anatomy/train.conll"), np.random.default_rng(seed)
    order = rng.permutation(len(whole))
    train, rest = picked(whole, order[:SENTENCES]), order[SENTENCES:]
    test = picked(whole, rest[rest >= 600]) if development else data / "anatomy/test.conll"
    honest = YAML(typ="safe").load(Path(__file__).with_name("anatomy_rules.yaml"))
    useless, found = useless_rules(train, rng), {}
    books = {"none": None, "honest": honest, "useless": useless, "both": useless | honest}
    for name, rules in books.items():
        started = time.process_time()
        tagger = Tagger("ner", rules=rules, settings={"auction.seed": seed}).fit(train)
        found[f"CPU s, {name}"] = time.process_time() - started
        found[f"F1, {name}"] = 100 * tagger.evaluate(test)["f1"]
    table = tagger.model.rules()
    confirmed = table["name"][table["finding"].eq(True)]
    found["honest findings"] = confirmed.isin(list(honest)).sum()
    found["useless findings"] = confirmed.isin(list(useless)).sum()
    return found


def ratio(data: Path, seed: int, development: bool) -> dict[str, float]:
    """Generated: 2,000 rows with three lognormal amounts and five columns of noise."""
    rng = np.random.default_rng([seed, development])
    table = pd.DataFrame(rng.normal(size=(4000, 5))).add_prefix("noise")
    for name, size in {"debt": 2.0, "rent": 1.5, "income": 2.5}.items():
        table[name] = rng.lognormal(size, 0.7, len(table))
    table["y"] = (table["debt"] + table["rent"]) / (table["income"] + 1)
    table["y"] += rng.normal(scale=0.5, size=len(table))
    ideas = {"owes": "debt + rent", "poor": "income < 8", "noise": "noise0 * noise1"}
    found = {}
    for name, rules in {
        "none": None,
        "rules": ideas | {"burden": "(debt+rent)/(income+1)"},
    }.items():
        model = Auction("table", rules=rules, settings={"auction.seed": seed}).fit(table[:2000])
        found[f"terms, {name}"] = float(len(model.terms))
        found[f"RMSE, {name}"] = model.evaluate(table[2000:])["rmse"]
    verdicts = model.rules().set_index("name")["verdict"]
    return found | {"accepted": verdicts["burden"] == "accepted"}


def bert(data: Path, seed: int, development: bool) -> dict[str, float]:
    """Wikigold has one file. Its first 100 documents train and develop, and the rest test."""
    from transformers import pipeline

    whole = read_conll(data / "wikigold/wikigold.conll")
    assert whole.document_starts is not None
    edge = int(np.searchsorted(whole.sentence_starts, whole.document_starts[100]))
    pool = np.random.default_rng(0).permutation(edge)
    train = picked(
        whole, np.random.default_rng(seed).permutation(pool[: 2 * SENTENCES])[:SENTENCES]
    )
    test = picked(whole, pool[-SCORED:] if development else range(edge, len(whole))[:SCORED])
    rules, found = {"bert": {"use": "huggingface", "options": {"model": BERT}}}, {}
    for name, own in {"without": None, "with": rules}.items():
        tagger = Tagger("ner", rules=own, settings={"auction.seed": seed}).fit(train)
        found[f"F1 {name}"] = 100 * tagger.evaluate(test)["f1"]
    if not seed:  # It is the same for every seed.
        print("  raw text:", tagger.entities("Ada Lovelace met Babbage in London."))
        alone = pipeline("ner", BERT, aggregation_strategy="first")
        truth, said = set(test.spans()), set()
        for first, sentence in zip(test.sentence_starts.tolist(), test, strict=True):
            starts = np.cumsum([0, *(len(token) + 1 for token in sentence.tokens)])
            for entity in alone(" ".join(sentence.tokens)):
                start, end = np.searchsorted(starts, [entity["start"], entity["end"]], "right")
                said.add((first + start - 1, first + end, entity["entity_group"]))
        found["F1 of BERT alone"] = 200 * len(truth & said) / (len(truth) + len(said))
    return found


def scope(data: Path, seed: int, development: bool) -> dict[str, float]:
    """400 queries of the 30 intents are to be told from 400 of the other 47."""
    train, test = (
        pd.read_csv(data / f"documents/banking77/{name}.tsv.gz", sep="\t", quoting=3)
        for name in ("train", "train" if development else "test")
    )
    intents = np.random.default_rng(seed).choice(train["label"].unique(), INTENTS, replace=False)
    train = train[train["label"].isin(intents)].groupby("label").sample(EXAMPLES, random_state=seed)
    test = (test.drop(train.index) if development else test).sample(frac=1, random_state=0)
    test = test.groupby(test["label"].isin(intents)).head(SCORED)
    inside, vectors = test["label"].isin(intents).to_numpy(), sentence_vectors()
    peer = LogisticRegressionCV(Cs=[1, 10, 100, 1000], scoring="neg_log_loss", max_iter=500)
    peer.fit(vectors(train["text"]), train["label"])
    answers = {"logistic": (peer.classes_, peer.predict_proba(vectors(test["text"])))}
    for preset in ("documents-encoder", "documents"):
        ours = DocumentClassifier(preset, settings={"auction.seed": seed}).fit(train)
        answers[preset] = ours.classes_, ours.predict_proba(test[["text"]])
    found = {}
    for name, (labels, chances) in answers.items():
        top, right = chances.max(axis=1), labels[chances.argmax(axis=1)] == test["label"]
        found[f"{name}: accuracy"] = 100 * right[inside].mean()
        found[f"{name}: mean confidence"] = 100 * top[inside].mean()
        found[f"{name}: AUC"] = roc_auc_score(inside, top)
        found[f"{name}: % of others over 0.9"] = 100 * (top[~inside] > 0.9).mean()
    return found


def sentence_vectors() -> Callable[[Iterable[str]], np.ndarray]:
    """The peer's encoder: MiniLM's mean state, at unit length."""
    import torch
    from transformers import AutoModel, AutoTokenizer

    tokenizer, model = AutoTokenizer.from_pretrained(MINILM), AutoModel.from_pretrained(MINILM)

    def vectors(texts: Iterable[str]) -> np.ndarray:
        with torch.inference_mode():
            states = [model(**tokenizer(text, return_tensors="pt"))[0][0].mean(0) for text in texts]
        return torch.nn.functional.normalize(torch.stack(states)).numpy()

    return vectors


def main() -> None:
    parts = {part.__name__: part for part in (anatomy, ratio, bert, scope)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=list(parts))
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--development", action="store_true")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    for name in options.parts:
        runs = [parts[name](options.data, s, options.development) for s in range(options.seeds)]
        table = pd.DataFrame(runs, dtype=float).add_prefix("seed ", axis=0)
        print(name, table.T.assign(mean=table.mean()).round(3).to_string(), sep="\n", flush=True)


if __name__ == "__main__":
    main()
