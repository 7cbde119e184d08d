"""The limits on input. Each is far above ordinary use, and docs/formats.md states them all."""

LINE_CHARACTERS = 128_000_000
TOKEN_CHARACTERS = 10_000
CLASSES = 2_000
JSON_DEPTH = 100
PROBLEMS = 10_000
"""A reader gives up on a file after it has found this many problems."""

COLUMN_FILE_FIELDS = 1_000
TABLE_COLUMNS = 1_000_000
PARQUET_CELLS = 1_000_000_000
PARQUET_GROWTH = 1_000
"""How many times its own size a Parquet file may take in memory, beyond ARCHIVE_GROWTH_BYTES."""

SHEET_CELLS = 50_000_000
SHEET_ROWS = 2**20
SHEET_COLUMNS = 2**14
CELL_CHARACTERS = 32_767
ABSENT_KEYS = 50_000_000
"""Values that the records of a JSON Lines table leave out, and that the table must fill."""

ARCHIVE_GROWTH_BYTES = 2**30
"""How much larger than the file itself an archive or a workbook may be once unpacked."""

ARCHIVE_JSON_BYTES = 2**28
ARRAY_DIMENSIONS = 8
