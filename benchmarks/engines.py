"""Runs an exported query in real engines, and measures how far it is from `predict`."""

import os
import shutil
import sqlite3
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pandas as pd
import psycopg

Engine = Callable[[str, pd.DataFrame], pd.DataFrame]
"""Gives the result of a query on a database whose table `data` holds the frame."""

HOSTILE = 'a"; DROP TABLE t; --'
_TYPES = {"b": "BOOLEAN", "i": "BIGINT", "f": "DOUBLE PRECISION", "M": "TIMESTAMP"}


def in_duckdb(query: str, frame: pd.DataFrame) -> pd.DataFrame:
    with duckdb.connect(config={"threads": 1}) as database:
        database.from_df(frame).create("data")
        return database.execute(query).df()


def in_sqlite(query: str, frame: pd.DataFrame) -> pd.DataFrame:
    with closing(sqlite3.connect(":memory:")) as database:
        frame.to_sql("data", database, index=False)
        return _result(database.execute(query))


def postgres_programs() -> Path | None:
    """The folder of an installed server. Debian keeps it off the PATH."""
    found = [shutil.which("initdb"), *sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))]
    return next((Path(path).parent for path in found if path), None)


@contextmanager
def postgres(programs: Path) -> Iterator[Engine]:
    """A throwaway server that listens only on a socket in its own folder."""
    user = "nobody" if os.geteuid() == 0 else None  # It refuses to run as root.
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(program: str, *arguments: str) -> None:
            command = [str(programs / program), "-D", f"{folder}/db", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        def engine(query: str, frame: pd.DataFrame) -> pd.DataFrame:
            with psycopg.connect(host=folder, port=5432, user="me", dbname="postgres") as database:
                _copy(frame, database.cursor())
                return _result(database.execute(query.encode()))

        run("initdb", "-U", "me", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
        options = f"-k {folder} -p 5432 -c listen_addresses= -c fsync=off"
        run("pg_ctl", "-w", "-l", f"{folder}/log", "-o", options, "start")
        try:
            yield engine
        finally:
            run("pg_ctl", "-w", "-m", "immediate", "stop")


def _copy(frame: pd.DataFrame, cursor: Any) -> None:
    columns = [
        f"{psycopg.sql.Identifier(name).as_string()} {_TYPES.get(dtype.kind, 'TEXT')}"
        for name, dtype in frame.dtypes.items()
    ]
    cursor.execute(f"CREATE TEMPORARY TABLE data ({', '.join(columns)})")
    with cursor.copy("COPY data FROM STDIN") as copy:
        for row in frame.astype(object).where(frame.notna(), None).itertuples(index=False):
            copy.write_row(row)


def _result(cursor: Any) -> pd.DataFrame:
    return pd.DataFrame(cursor.fetchall(), columns=[column[0] for column in cursor.description])


def gap(model: Any, data: Any, result: pd.DataFrame) -> float:
    """The largest absolute difference in a number or a probability. A wrong label is infinite."""
    if not model.labels:
        return float(np.abs(result.iloc[:, -1].to_numpy(float) - model.predict(data)).max())
    chances = model.predict_proba(data)
    chosen = [model.labels.index(label) for label in result["prediction"]]
    if (chances.max(axis=1) - chances[np.arange(len(chosen)), chosen] > 1e-9).any():
        return np.inf
    return float(np.abs(result.iloc[:, -len(model.labels) :].to_numpy(float) - chances).max())
