"""A table with a token in each row. A sentence starts at a new id, or after an empty row."""

import numpy as np

from auction_core._api.errors import DataError
from auction_core._formats.problems import quote_all
from auction_core._formats.tables.grid import name_key
from auction_core._formats.tables.reading import find_column
from auction_core._formats.text import layout
from auction_core._formats.text.corpus import Corpus
from auction_core._formats.text.lines import DOCUMENT_MARK
from auction_core._formats.text.source import TaggedFile
from auction_core._formats.text.spellings import span_labels

_STOPS = (".", "!", "?")


def read_token_rows(
    columns: dict[str, list[str]], lines: np.ndarray, source: TaggedFile
) -> tuple[Corpus, np.ndarray]:
    """The corpus, and the row of each token."""
    names, options = list(columns), source.options
    columns = {name: [cell.strip() or cell for cell in columns[name]] for name in names}
    sentence, document = (layout.named(role, names)[:1] for role in ("sentence", "document"))
    word = _word(columns, source)
    source.note("words", f"column {word}")
    is_mark = np.array([cell.startswith(DOCUMENT_MARK) for cell in columns[word]])
    # Some exports part sentences with a row that has a number and nothing else.
    tagging = layout.named("tag", names) or names[names.index(word) :]
    content = zip(*(columns[name] for name in [word, *tagging]), strict=True)
    rows = np.flatnonzero(np.array([any(cells) for cells in content]) & ~is_mark)
    documents = _run_ids(columns[document[0]]) if document else is_mark.cumsum()
    sentences = _run_ids(columns[sentence[0]])[rows] if sentence else lines[rows] - range(len(rows))
    opens_document = np.diff(documents[rows], prepend=-1) != 0
    starts = np.flatnonzero(opens_document | (np.diff(sentences, prepend=-1) != 0))
    kept = {name: [cells[row] for row in rows.tolist()] for name, cells in columns.items()}
    if len(starts) == 1 and not sentence and names[0] != word:
        starts = layout.numbered_starts(kept[names[0]])
    tokens = kept.pop(word)
    if len(starts) == 1:
        starts = np.flatnonzero([True, *(token in _STOPS for token in tokens[:-1])])
        source.note("sentence ends", "none marked, so taken at each stop")
    for line, token in zip(lines[rows].tolist(), tokens, strict=True):
        if not token:
            source.problem(line, f"there is no token under {word}")
        elif "\n" in token:
            source.problem(line, 'a token runs over lines; write the token " as four of them')
    others = {name: kept[name] for name in kept if name not in (*sentence, *document)}
    label = None if source.labelled is False else _label(others, names, source)
    tags = kept.pop(label) if label else None
    if tags and "O" not in tags and span_labels(tags):
        tags = [tag or "-" for tag in tags]  # Whoever leaves out every O means it.
    corpus = Corpus(
        tokens=tokens,
        sentence_starts=starts,
        document_starts=np.flatnonzero(opens_document) if document or is_mark.any() else None,
        tags=tags,
        scheme=options.scheme,
        columns=kept,
    )
    return source.checked(corpus, lambda token: lines[rows[token]]), rows


def _word(columns: dict[str, list[str]], source: TaggedFile) -> str:
    names, number = list(columns), source.options.word
    if number and number > len(names):
        raise DataError(f"{source.name} has no column {number} for data.word")
    if number:
        return names[number - 1]
    if found := layout.named("word", names) or [name for name in names if name_key(name) == "text"]:
        return found[0]
    if names[0] == "column_1":  # The file has no header.
        return layout.word_column(columns, np.zeros(1, np.int64))
    raise DataError(
        f"{source.name} has no column of words, tokens or texts among {quote_all(names)}; "
        "give the number of the one with the words, as in --set data.word=2"
    )


def _label(columns: dict[str, list[str]], names: list[str], source: TaggedFile) -> str | None:
    options = source.options
    own = {name: cells for name, cells in columns.items() if not name.startswith(layout.PREDICTED)}
    if options.label:
        numbered = {str(number): name for number, name in enumerate(names, 1)}
        label = find_column(columns, numbered.get(options.label, options.label), source=source.name)
    elif own:
        tagged = {name: own[name] for name in layout.named("tag", list(own))}
        label = layout.tag_column(tagged or own, options.prefer, source.warn)
    elif source.labelled:
        raise DataError(f"{source.name} has no column of tags among {quote_all(names)}")
    else:
        return None
    source.note("tags", f"column {label}")
    return label


def _run_ids(cells: list[str]) -> np.ndarray:
    """An id may be given only in its first row."""
    filled = np.maximum.accumulate([row * bool(cell) for row, cell in enumerate(cells)])
    ids = np.array(cells, object)[filled]
    return np.append(0, np.cumsum(ids[1:] != ids[:-1]))
