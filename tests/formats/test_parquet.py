import json
import os
import signal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from formats.test_tables import plain, read

from auction_core import DataError
from auction_core._formats.tables.reading import as_columns
from auction_core._formats.tables.writing import write_table


def saved(tmp_path, columns, **options):
    pl.DataFrame(columns).write_parquet(path := tmp_path / "a.parquet", **options)
    return path


def test_a_categorical_is_a_factor(tmp_path):
    frame = pl.DataFrame({"shop": pl.Series(["1", "2"], dtype=pl.Categorical)})
    tables = read(saved(tmp_path, frame)), as_columns(frame)
    for table in (*tables, as_columns(pd.DataFrame({"shop": pd.Categorical([1, 2])}))):
        assert plain(table) == {"shop": ["1", "2"]}


def test_an_index_of_pandas_is_never_the_last_column(tmp_path):
    columns = {"x": [1], "y": [2], "key": [3], "__index_level_1__": [4]}
    noted = {"pandas": json.dumps({"index_columns": ["key", "__index_level_1__"]})}
    table = read(saved(tmp_path, columns, metadata=noted))
    assert list(table) == ["key", "x", "y"]
    write_table(table, {"p": [5]}, out := tmp_path / "out.parquet")
    assert pl.read_parquet(out).to_dict(as_series=False) == columns | {"p": [5]}
    assert pl.read_parquet_metadata(out)["pandas"] == noted["pandas"]


def test_large_integers_keep_their_digits(tmp_path, capsysbinary):
    kind, large = pl.Int64, 2**53 + 1
    columns = {"id": pl.Series([large, None], dtype=kind), "n": pl.Series([7, None], dtype=kind)}
    table = read(saved(tmp_path, columns), {"id": "text"})
    assert plain(table) == {"id": [str(large), None], "n": [7, None]}
    write_table(table, {})
    assert capsysbinary.readouterr().out == f"id,n\n{large},7\n,\n".encode()


def test_the_folders_of_a_partitioned_table_are_columns(write, tmp_path):
    write("lets/_SUCCESS", "")
    for size, folder in enumerate(["zip=0501/year=2023", "zip=0602/year=2024"]):
        pl.DataFrame({"size": [size]}).write_parquet(write(f"lets/{folder}/part.parquet", ""))
    expected = {"size": [0, 1], "zip": ["0501", "0602"], "year": [2023, 2024]}
    assert plain(read(tmp_path / "lets")) == expected


def test_a_folder_above_the_table_is_no_column(write, tmp_path):
    pl.DataFrame({"size": [3]}).write_parquet(write("seed=7/lets/year=2023/part.parquet", ""))
    assert plain(read(tmp_path / "seed=7/lets")) == {"size": [3], "year": [2023]}


@pytest.mark.parametrize(
    "column",
    [
        lambda: pl.Series(["x" * 10**6], dtype=pl.Categorical).gather(np.zeros(500, int)),
        lambda: pl.Series(np.zeros((1, 2_000_000), bool)),
    ],
    ids=["a repeated text", "a long list"],
)
def test_a_small_file_that_expands_hugely(tmp_path, monkeypatch, column):
    monkeypatch.setattr("auction_core._formats.limits.ARCHIVE_GROWTH_BYTES", 10**7)
    path = saved(tmp_path, {"x": column()}, statistics=False)
    assert path.stat().st_size < 10_000
    with pytest.raises(DataError, match="once unpacked, over the limit"):
        read(path)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_fork_reads_and_writes(tmp_path):
    path, out = saved(tmp_path, {"x": [1, 2]}), tmp_path / "out.parquet"
    read(path)
    if not (child := os.fork()):
        try:
            signal.alarm(120)
            table = read(path)
            write_table(table, {"p": 2 * table["x"]}, out)
        finally:
            os._exit(0)
    os.waitpid(child, 0)
    assert plain(read(out)) == {"x": [1, 2], "p": [2, 4]}
