"""`auction dictionary`. Each command imports what it needs, so that `--help` stays quick."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from featurizers.dictionary.settings import MEMORY_GB, Aspect, Format, Preset, Scaling

if TYPE_CHECKING:
    from auction_core.text import Tokenizer
    from featurizers.dictionary.dictionary import AttributeDictionary

app = typer.Typer(help="Build and inspect attribute dictionaries.", no_args_is_help=True)

Files = Annotated[
    list[str],
    Argument(help="Text, labelled files, n-grams or saved counts; files, folders or globs."),
]
Source = Annotated[
    str,
    Argument(help="A dictionary; word2vec, GloVe or fastText vectors; or `english`, the built-in."),
]
Output = Annotated[Path, Option("--output", "-o", help="The file to write.")]
PresetOption = Annotated[Preset, Option(help="syntax for tagging, meaning for similarity.")]
Window = Annotated[int | None, Option(help="Words of context on each side.")]
Vocabulary = Annotated[int | None, Option(help="How many of the commonest words to keep.")]
KeepCase = Annotated[bool, Option("--keep-case", help="Tell `Apple` from `apple`.")]
KeepDigits = Annotated[bool, Option("--keep-digits", help="Tell `1984` from `2001`.")]
FormatOption = Annotated[Format | None, Option(help="The files' format, if not the detected one.")]
Encoding = Annotated[str | None, Option(help="The text encoding, if not UTF-8.")]
Memory = Annotated[float, Option(help="The most memory to use, in gigabytes.")]
Threads = Annotated[int | None, Option(help="Threads to use; by default, one for each core.")]
Scheduler = Annotated[str | None, Option(help="Count on the workers of this Dask scheduler.")]
AspectOption = Annotated[
    Aspect, Option(help="The aspect: word is UD; left and right are V1 and V2.")
]


@app.command()
def build(
    files: Files,
    output: Output,
    preset: PresetOption = "syntax",
    window: Window = None,
    vocabulary: Vocabulary = None,
    rank: Annotated[int | None, Option(help="Coordinates for each word.")] = None,
    scaling: Annotated[Scaling | None, Option(help="sqrt, or cca for raw counts.")] = None,
    bits: Annotated[int, Option(help="The precision of a coordinate: 8 or 4.")] = 8,
    sides: Annotated[bool, Option(help="Keep the left and right aspects.")] = True,
    keep_case: KeepCase = False,
    keep_digits: KeepDigits = False,
    format: FormatOption = None,
    encoding: Encoding = None,
    memory: Memory = MEMORY_GB,
    threads: Threads = None,
    scheduler: Scheduler = None,
) -> None:
    """Build a dictionary from unlabelled text."""
    from featurizers.dictionary.dictionary import AttributeDictionary

    _check_output(output, files)
    dictionary = AttributeDictionary.build(
        files,
        preset=preset,
        window=window,
        rank=rank,
        vocabulary=vocabulary,
        scaling=scaling,
        bits=bits,
        sides=sides,
        tokenizer=_tokenizer(keep_case, keep_digits),
        format=format,
        encoding=encoding,
        memory=memory,
        threads=threads,
        scheduler=scheduler,
    )
    dictionary.save(output)
    typer.echo(f"Saved {len(dictionary.words):,} words at rank {dictionary.rank}.", err=True)


@app.command()
def count(
    files: Files,
    output: Output,
    preset: PresetOption = "syntax",
    window: Window = None,
    vocabulary: Vocabulary = None,
    keep_case: KeepCase = False,
    keep_digits: KeepDigits = False,
    format: FormatOption = None,
    encoding: Encoding = None,
    memory: Memory = MEMORY_GB,
    threads: Threads = None,
    scheduler: Scheduler = None,
) -> None:
    """Count text and save the counts for `build`. Saved counts among the files are merged in."""
    from featurizers.dictionary import counting
    from featurizers.dictionary.resources import Resources
    from featurizers.dictionary.settings import resolve

    _check_output(output, files)
    counts = counting.count(
        files,
        resolve(preset, {"window": window, "vocabulary": vocabulary}),
        _tokenizer(keep_case, keep_digits),
        Resources(memory, threads),
        format=format,
        encoding=encoding,
        scheduler=scheduler,
    )
    counts.save(output)
    typer.echo(f"Saved {len(counts.cells):,} counts for {len(counts.words):,} words.", err=True)


@app.command()
def neighbors(
    dictionary: Source,
    word: Annotated[str, Argument(help="Any word, known or not.")],
    count: Annotated[int, Option(help="How many neighbours to list.")] = 10,
    bundle: AspectOption = "word",
    encoding: Encoding = None,
) -> None:
    """List the words nearest to a word, with their cosines."""
    loaded = _load(dictionary, encoding)
    if word not in loaded:
        logging.getLogger("auction").info("%r is unknown, so its spelling stands in.", word)
    for neighbor, cosine in loaded.neighbors(word, count=count, bundle=bundle):
        typer.echo(f"{cosine:.3f}  {neighbor}")


@app.command()
def plot(
    dictionary: Source,
    output: Annotated[Path, Option("--output", "-o", help="A .png, .svg or .pdf file.")],
    group: Annotated[
        list[str] | None,
        Option(help="NAME=WORD,WORD,... or one of the sets speech, names and numbers. Repeatable."),
    ] = None,
    spectrum: Annotated[bool, Option("--spectrum", help="Plot the singular values.")] = False,
    bundle: AspectOption = "word",
    encoding: Encoding = None,
) -> None:
    """Plot chosen words, coloured by group, or the spectrum, or both."""
    from auction_core.files import check_output
    from featurizers.dictionary import plots

    check_output(output, inputs=[dictionary])
    groups = plots.parse_groups(group or ([] if spectrum else ["speech"]))
    figure = _load(dictionary, encoding).plot(groups, spectrum=spectrum, bundle=bundle)
    plots.save(figure, output)


@app.command()
def export(
    dictionary: Source, output: Output, bundle: AspectOption = "word", encoding: Encoding = None
) -> None:
    """Write the vectors in word2vec's format: binary for a .bin name, otherwise text."""
    from auction_core.files import check_output

    check_output(output, inputs=[dictionary])
    _load(dictionary, encoding).export(output, bundle=bundle)


def _check_output(output: Path, files: list[str]) -> None:
    from auction_core.files import check_output
    from featurizers.dictionary.sources import separate

    check_output(output, inputs=separate(files)[0])


def _tokenizer(keep_case: bool, keep_digits: bool) -> "Tokenizer":
    from auction_core.text import Tokenizer

    return Tokenizer(lowercase=not keep_case, fold_digits=not keep_digits)


def _load(name: str, encoding: str | None) -> "AttributeDictionary":
    from featurizers.dictionary.dictionary import AttributeDictionary

    return AttributeDictionary.load(name, encoding=encoding)
