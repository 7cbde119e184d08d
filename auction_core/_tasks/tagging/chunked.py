"""Predicts and scores a text of any size a chunk at a time, here or on Dask workers."""

import pickle
from dataclasses import replace
from functools import partial
from typing import Any

from auction_core._distributed.context import ComputeContext
from auction_core._distributed.relay import relayed
from auction_core._formats.options import TagOptions
from auction_core._formats.output import check_output
from auction_core._formats.text.corpus import Corpus
from auction_core._formats.text.predictions import write_chunks
from auction_core._tasks.scores import Scores
from auction_core._tasks.tagging import scoring, sources
from auction_core._tasks.tagging.decoder import Decoder


def evaluate(decoder: Decoder, data: Any, options: TagOptions, context: ComputeContext) -> Scores:
    chunks = sources.labelled_chunks(data, options, context)
    tallies = relayed(partial(scoring.tally, decoder), chunks, context, _packed)
    total = sum((tally for _, tally in tallies), scoring.Tally())
    return total.scores(decoder)


def predict_file(
    decoder: Decoder, path: str, options: TagOptions, output: str, context: ComputeContext
) -> None:
    """Several files are written one after another."""
    if options.output == "conlleval":
        raise context.refuse("data.output=conlleval")
    check_output(output, inputs=[path])
    chunks = sources.file_chunks(path, options, context, labelled=False)
    write_chunks(relayed(decoder.tags_and_chances, chunks, context, _packed), path, output)


def _packed(corpus: Corpus) -> bytes:
    return pickle.dumps(replace(corpus, _origin=None))
