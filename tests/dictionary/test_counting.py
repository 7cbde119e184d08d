import gzip
import lzma
import random
from collections import Counter
from unittest.mock import Mock

import numpy as np
import pytest

from auction_core import ConfigError, DataError
from auction_core.text import Tokenizer, read_sentences
from featurizers.dictionary import counting, sources
from featurizers.dictionary.resources import Resources
from featurizers.dictionary.settings import resolve


def count(files, preset="syntax", *, format=None, encoding=None, **options):
    settings, resources = resolve(preset, options), Resources(threads=2)
    return counting.count(files, settings, Tokenizer(), resources, format=format, encoding=encoding)


def table(counts):
    size = len(counts.words)
    cells = zip(*np.unravel_index(counts.cells, (size, counts.blocks, size)), strict=True)
    return {
        (counts.words[first], block + 1, counts.words[second]): value
        for (first, block, second), value in zip(cells, counts.values, strict=True)
    }


def by_hand(sentences, words, window=2, positional=True):
    pairs = Counter()
    for sentence in map(Tokenizer().normalize, sentences):
        for gap in range(1, window + 1):
            for pair in zip(sentence, sentence[gap:], strict=False):
                if set(pair) <= set(words):
                    first, second = pair if positional else sorted(pair, key=words.index)
                    pairs[first, gap if positional else 1, second] += (
                        1 if positional else window + 1 - gap
                    )
    return dict(pairs)


def write(path, sentences):
    path.write_text("".join(" ".join(words) + "\n" for words in sentences), encoding="utf-8")
    return path


@pytest.fixture(scope="module")
def zipf():
    draw = random.Random(1)
    words = [a + b for a in "abcdefghij" for b in "klmnopqrst"]
    weights = [1 / rank for rank in range(1, 101)]
    return [draw.choices(words, weights, k=draw.randint(1, 12)) for _ in range(500)]


@pytest.mark.parametrize(("preset", "window"), [("syntax", 2), ("syntax", 3), ("meaning", 5)])
def test_counts_equal_a_plain_loop(zipf, preset, window):
    counts = count(zipf, preset, window=window, vocabulary=60)
    seen = Counter(word for sentence in zipf for word in sentence)
    assert counts.words == sorted(seen, key=lambda word: (-seen[word], word))[:60]
    assert counts.statistics[:, 0].tolist() == [seen[word] for word in counts.words]
    assert table(counts) == by_hand(zipf, counts.words, window, preset == "syntax")


def test_a_tight_budget_drops_only_the_rarest_pairs(zipf, tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "_BATCH_SIZE", 1500)
    statistics = count(zipf).statistics
    monkeypatch.setattr(Resources, "_free", 3e4)
    counts = count(write(tmp_path / "a.txt", zipf))
    exact, room = by_hand(zipf, counts.words), Resources().cells(len(counts.words), 0)
    assert table(counts) == {pair: n for pair, n in exact.items() if n >= counts.floor}
    assert len(counts.cells) <= room < sum(n >= counts.floor - 1 for n in exact.values())
    assert np.array_equal(counts.statistics, statistics)


def test_capitals_are_counted_only_inside_a_sentence(tmp_path):
    (tmp_path / "a.txt").write_text("Bill paid the bill. Bill met Bill at BILL\n")
    counts = count(tmp_path / "a.txt")
    assert counts.statistics[counts.words.index("bill")].tolist() == [5, 3, 2, 1]


def test_folders_globs_compression_and_encodings(sentences, tmp_path):
    parts = ["".join(" ".join(words) + "\r\n" for words in sentences[i::3]) for i in range(3)]
    (tmp_path / "inner").mkdir()
    (tmp_path / "a.txt.gz").write_bytes(gzip.compress(parts[0].encode("utf-8-sig")))
    (tmp_path / "b.txt.xz").write_bytes(lzma.compress(parts[1].strip().encode()))
    (tmp_path / "inner" / "c.txt").write_bytes(parts[2].encode("utf-16"))
    (tmp_path / ".DS_Store").write_bytes(b"\xff")
    expected = table(count(sentences))
    assert table(count(tmp_path)) == expected
    assert table(count([f"{tmp_path}/**/*.txt*", tmp_path / "a.txt.gz"])) == expected


def test_a_wrong_encoding_names_the_line(tmp_path):
    (tmp_path / "a.txt").write_bytes("one\nun café\n".encode("latin-1"))
    with pytest.raises(DataError, match=r"a\.txt, line 2.*encoding"):
        count(tmp_path)
    assert "café" in count(tmp_path, encoding="latin-1").words


@pytest.mark.parametrize("row", ["{} NN O", "{}\tO", "{}\t3", "{}\tNOUN"])
def test_only_the_words_of_a_column_file_count(sentences, tmp_path, row):
    text = "\n\n".join("\n".join(map(row.format, words)) for words in sentences)
    (tmp_path / "train").write_text(text, encoding="utf-8")
    assert table(count(tmp_path / "train")) == table(count(sentences))


@pytest.mark.parametrize(
    ("marks", "row"),
    [
        (("<S>", "</S>"), lambda words, n: f"{words}\t{2 * n}"),
        (("_START_", "_END_"), lambda words, n: f"{words}\t1999\t{n}\t1\n{words}\t2000\t{n}\t1"),
        (("_START_", "_END_"), lambda words, n: f"{words}\t1999,{n},1\t2000,{n},1"),
    ],
    ids=["web-1t", "books-2012", "books-2020"],
)
def test_trigram_counts_give_the_counts_of_their_text(zipf, tmp_path, marks, row):
    marked = [[marks[0], *words, marks[1]] for words in zipf]
    grams = Counter(" ".join(s[i : i + 3]) for s in marked for i in range(len(s) - 2))
    grams.update(["ak_NOUN al am", "ak _VERB_ am"])
    (tmp_path / "3gm").write_text("\n".join(row(*item) for item in sorted(grams.items())))
    counts, expected = count(tmp_path / "3gm"), count(zipf * 2)
    assert table(counts) == table(expected)
    assert np.array_equal(counts.statistics, expected.statistics)


def test_ngram_counts_may_pass_32_bits_and_bad_lines_are_named(tmp_path):
    (tmp_path / "2gm").write_text("of the\t9000000000\n \nthe end\t5\n")
    assert table(count(tmp_path / "2gm"))["of", 1, "the"] == 9_000_000_000
    (tmp_path / "2gm").write_text("of the\t90\nthe end\t5\nthe\tmany\n")
    with pytest.raises(DataError, match=r"2gm, line 3.*--format text"):
        count(tmp_path / "2gm")
    assert "many" in count(tmp_path / "2gm", format="text").words


@pytest.mark.parametrize("preset", ["syntax", "meaning"])
def test_saved_counts_merge_with_each_other_and_with_text(zipf, tmp_path, preset):
    count(zipf[:20], preset).save(tmp_path / "a.counts")
    count(zipf[20:200], preset).save(tmp_path / "b.counts")
    write(tmp_path / "c.txt", zipf[200:])
    merged, expected = (count(text, preset, vocabulary=70) for text in (tmp_path, zipf))
    assert table(merged) == table(expected)
    assert np.array_equal(merged.statistics, expected.statistics)
    with pytest.raises(ConfigError, match=f"counted with --preset {preset} --window [25], but"):
        count(tmp_path, preset, window=4)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ([], "list of sources is empty"),
        ([[], []], "hold no words"),
        (["the cat sat"], "no such file"),
        ([["a", "b"], "a.txt"], "all paths or all lists"),
    ],
)
def test_unusable_sources(given, message):
    with pytest.raises(DataError, match=message):
        count(given)


def test_threads_that_share_a_small_lexicon_lose_no_token(zipf, tmp_path, monkeypatch):
    expected = count(zipf * 6)
    for part in range(6):
        write(tmp_path / f"{part}.txt", zipf[part:] + zipf[:part])
    monkeypatch.setattr(sources, "_BATCH_SIZE", 600)
    monkeypatch.setattr(Resources, "strings", 180)
    assert table(count(tmp_path)) == table(expected)


def test_a_fault_in_one_reader_is_the_error_that_is_raised(zipf, tmp_path, monkeypatch):
    for part in range(3):
        write(tmp_path / f"{part}.txt", zipf)
    monkeypatch.setattr(sources, "_BATCH_SIZE", 600)
    monkeypatch.setattr(Tokenizer, "tokens", Mock(side_effect=MemoryError))
    with pytest.raises(MemoryError):
        count(tmp_path)


@pytest.mark.parametrize("mark", ",;")
def test_ngram_counts_from_a_spreadsheet_are_not_taken_for_text(tmp_path, mark):
    (tmp_path / "2gm.csv").write_text(f"ngram{mark}count\nof the{mark}90\nthe end{mark}5\n")
    with pytest.raises(DataError, match="put a tab before each count"):
        count(tmp_path)
    assert "the" in count(tmp_path, format="text").words


def test_a_column_file_is_read_a_part_at_a_time(tmp_path):
    (tmp_path / "train.conll").write_text("Ann B-PER\nwon O\n\n" * 200_000 + "one two three\n")
    sentences = read_sentences(tmp_path / "train.conll")
    assert next(sentences) == ["Ann", "won"]
    with pytest.raises(DataError, match="line 600001"):
        list(sentences)


@pytest.mark.parametrize("case", [str.upper, str.lower])
def test_the_marks_of_ngrams_are_not_words_in_either_case(tmp_path, case):
    start, unknown, end = map(case, ["<s>", "<unk>", "</s>"])
    (tmp_path / "3gm").write_text(f"{start} {unknown} a\t9\n{unknown} a b\t9\na b {end}\t9\n")
    assert sorted(count(tmp_path).words) == ["a", "b"]


def test_ngram_lines_read_the_same_in_any_batches(tmp_path, monkeypatch):
    lines = ["a_NOUN b\t7"] * 9 + [" a  b \t1999\t2\t1", "a b\t2000,3,1\t2001,4,2 ", "", "b c\t1"]
    (tmp_path / "2gm").write_text("\n".join(lines))
    for size in (1, 1000):
        monkeypatch.setattr(sources, "_BATCH_SIZE", size)
        assert table(count(tmp_path, vocabulary=2)) == {("a", 1, "b"): 9}
    (tmp_path / "2gm").write_text("\n".join([*lines, "c d"]))
    monkeypatch.setattr(sources, "_BATCH_SIZE", 30)
    with pytest.raises(DataError, match="line 14"):
        count(tmp_path)
