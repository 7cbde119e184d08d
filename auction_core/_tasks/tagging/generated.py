"""A generated corpus of business news, for the demo and for tests. All of it is made up."""

import random

from auction_core._formats.text.corpus import Corpus

_WORDS = {
    "first": "Jim Maria Chen Anna Omar Priya Lucas Sofia Peter Aisha Kenji Elena Tom Grace Ivan "
    "Laura David Nina Paul Rosa Victoria Jordan",
    "last": "Smith Garcia Novak Tanaka Meyer Rossi Khan Silva Dubois Larsen Murphy Cohen Patel "
    "Kim Walsh Berg Costa Adams Baker Washington Lincoln",
    "place": "Paris Boston Madrid Tokyo Cairo Denver Oslo Kenya Brazil Canada Vienna Sydney Peru "
    "Dublin Texas Norway Chicago Washington Jordan Victoria Lincoln",
    "brand": "Apex Northwind Bluebird Summit Orion Vertex Harbor Redwood Zenith Atlas Beacon "
    "Falcon Meyer Boston Baker Pioneer",
    "suffix": "Corp Inc Group Bank Systems Motors Holdings Airlines",
    "day": "Monday Tuesday Wednesday Thursday Friday",
    "goods": "shares bonds trucks computers aircraft",
    "bought": "bought sold ordered leased",
    "said": "said announced reported warned denied",
    "rose": "rose fell climbed slipped doubled",
    "figure": "profits sales prices costs exports wages",
}
_TEMPLATES = (
    "PER bought NUMBER goods of ORG in LOC on day .",
    "ORG said on day that figure rose NUMBER percent .",
    "PER , the head of ORG , said that figure rose .",
    "In LOC , figure rose for a second month .",
    "PER flew from LOC to LOC on day .",
    "ORG will open an office in LOC , PER said .",
    "Analysts expect ORG to hire NUMBER people .",
    "The talks between PER and PER ended on day .",
    "Officials in LOC said that ORG bought NUMBER goods .",
    "Nobody at ORG would comment .",
    "Markets were quiet on day , and figure rose .",
    "Critics have blamed PER for the delay .",
    "Visitors to LOC often praise ORG .",
)


def generated_corpus(documents: int, *, seed: int) -> Corpus:
    """Documents of a few sentences each, tagged PER, ORG and LOC in IOB2."""
    rng = random.Random(seed)
    sentences, tags, ids = [], [], []
    for document in range(documents):
        for template in rng.sample(_TEMPLATES, rng.randint(2, 5)):
            pairs = [pair for slot in template.split() for pair in _fill(slot, rng)]
            sentences.append([word for word, _ in pairs])
            tags.append([tag for _, tag in pairs])
            ids.append(document)
    return Corpus.from_sentences(sentences, tags, documents=ids)


def _fill(slot: str, rng: random.Random) -> list[tuple[str, str]]:
    def draw(kind: str) -> str:
        return rng.choice(_WORDS[kind].split())

    if slot == "PER":
        words = [draw("first"), draw("last")][rng.random() < 0.3 :]
    elif slot == "ORG":
        words = [draw("brand"), draw("suffix")][: 1 + (rng.random() < 0.7)]
    elif slot == "LOC":
        words = [draw("place")]
    elif slot == "NUMBER":
        return [(str(rng.randint(2, 999)), "O")]
    else:
        return [(draw(slot) if slot in _WORDS else slot, "O")]
    return [(word, f"{'I' if at else 'B'}-{slot}") for at, word in enumerate(words)]
