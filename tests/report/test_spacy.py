"""The spaCy component."""

import pickle
import subprocess
import sys

import pytest

from auction_core import Auction, ConfigError
from auction_core.text import Corpus

spacy = pytest.importorskip("spacy")

TEXT = "🙂  Maria Novak bought 300 shares of Apex Corp in Paris on Monday ."


def pipeline(path):
    nlp = spacy.blank("en")
    nlp.add_pipe("auction_ner", config={"model": str(path)})
    return nlp


def found(doc):
    return [(e.text, e.label_, e.start_char, e.end_char) for e in doc.ents]


@pytest.fixture
def saved(tagger, tmp_path):
    tagger.save(tmp_path / "ner.model")
    return tmp_path / "ner.model"


def test_ents_are_the_taggers_entities(tagger, saved):
    doc, empty = pipeline(saved).pipe([TEXT, ""])
    entities = tagger.entities(TEXT)
    assert {"Maria Novak", "Apex Corp", "Paris"} <= {entity.text for entity in entities}
    assert found(doc) == [(e.text, e.label, e.start, e.end) for e in entities]
    assert [e._.auction_probability for e in doc.ents] == pytest.approx(
        [e.probability for e in entities]
    )
    assert empty.ents == ()


def test_earlier_entities_are_kept(saved):
    nlp = pipeline(saved)
    nlp.add_pipe("entity_ruler", first=True).add_patterns([{"label": "PEAK", "pattern": "Apex"}])
    labels = {entity.text: entity.label_ for entity in nlp(TEXT).ents}
    assert (labels["Apex"], labels["Paris"], "Apex Corp" in labels) == ("PEAK", "LOC", False)


def test_entities_grow_to_spacys_own_tokens(saved):
    nlp = pipeline(saved)
    words = ["Maria Novak flew", "to", "Oslo on", "Monday", "."]
    doc = nlp(spacy.tokens.Doc(nlp.vocab, words))
    assert [entity.text for entity in doc.ents] == [words[0], words[2]]


@pytest.mark.parametrize("mark", ";|+")
def test_two_entities_in_one_of_spacys_tokens_never_become_one(tagger, saved, mark):
    nlp, text = pipeline(saved), f"Maria Novak flew to Paris{mark}London on Monday"
    assert [entity.text for entity in tagger.entities(text)] == ["Maria Novak", "Paris", "London"]
    doc = nlp(spacy.tokens.Doc(nlp.vocab, text.split()))
    assert [entity.text for entity in doc.ents] == ["Maria Novak"]
    assert doc[4].ent_iob_ == ""


def test_a_pickled_pipeline_works_in_a_new_process(saved):
    pickled, doc = pickle.dumps(pipeline(saved)), pipeline(saved)(TEXT)
    saved.unlink()
    script = (
        f"import pickle, sys; doc = pickle.load(sys.stdin.buffer)({TEXT!a}); "
        "print([(e.text, e._.auction_probability) for e in doc.ents])"
    )
    said = subprocess.check_output([sys.executable, "-c", script], input=pickled).decode()
    assert doc.ents and said.strip() == str([(e.text, e._.auction_probability) for e in doc.ents])


def test_a_saved_pipeline_needs_no_other_file(saved, tmp_path):
    nlp = pipeline(saved)
    expected, content = found(nlp(TEXT)), nlp.to_bytes()
    nlp.to_disk(tmp_path / "pipeline")
    saved.unlink()
    assert found(spacy.load(tmp_path / "pipeline")(TEXT)) == expected
    assert found(pipeline(saved).from_bytes(content)(TEXT)) == expected


def test_a_model_without_entities_is_refused(tmp_path):
    corpus = Corpus.from_sentences([["dogs", "bark"]] * 50, [["NOUN", "VERB"]] * 50)
    Auction({"task": "tagging"}).fit(corpus).save(tmp_path / "pos.model")
    with pytest.raises(ConfigError, match="labels single tokens"):
        pipeline(tmp_path / "pos.model")(TEXT)


def test_it_has_labels_and_spacys_scores(saved):
    nlp = pipeline(saved)
    assert nlp.pipe_labels == {"auction_ner": ["LOC", "ORG", "PER"]}
    gold = [(start, end, label) for _, label, start, end in found(nlp(TEXT))]
    example = spacy.training.Example.from_dict(nlp.make_doc(TEXT), {"entities": gold[1:]})
    scores = nlp.evaluate([example])
    assert (scores["ents_r"], scores["ents_p"]) == (1, (len(gold) - 1) / len(gold))
    assert scores["ents_per_type"]["LOC"]["f"] == 1


def test_blocked_tokens_stay_blocked_in_a_batch(saved):
    nlp = pipeline(saved)
    doc = nlp.make_doc("Maria Novak flew from Paris to Oslo on Monday .")
    doc.set_ents([], blocked=[doc[4:5]], default="unmodified")
    (doc,) = nlp.pipe([doc])
    assert [entity.text for entity in doc.ents] == ["Maria Novak", "Oslo"]
    assert "".join(token.ent_iob_ for token in doc) == "BIOOBOBOOO"


def test_an_abstention_is_a_missing_annotation(saved):
    nlp = spacy.blank("en")
    nlp.add_pipe("auction_ner", config={"model": str(saved), "abstain": 1.0})
    doc = nlp("Washington sued Zorblat .")
    assert doc.ents == () and doc[0].ent_iob_ == ""
