"""The validity benchmark. Run it from the root of the checkout; each study prints Markdown.

python -m benchmarks.validity size [--scale 0.1] [--only WORD]
python -m benchmarks.validity ratio [--scale 0.1] [--only WORD]
python -m benchmarks.validity presets [--scale 0.1] [--only WORD]
python -m benchmarks.validity dependent [--scale 0.1] [--only WORD]
python -m benchmarks.validity power [--scale 0.1] [--only WORD]
python -m benchmarks.validity findings [--data DATA] [--scale 0.1] [--only WORD]
python -m benchmarks.validity peers [--data DATA] [--scale 0.1] [--only WORD]
python -m benchmarks.validity confirming --data DATA [--only WORD]
python -m benchmarks.validity conll --data DATA [--dictionary FILE]
"""

import argparse
import warnings
from collections.abc import Iterable
from pathlib import Path

from auction_core import AuctionWarning

from . import conll, dependent, findings, presets
from .cases import BIDDING_CASES, CASES
from .families import FAMILY_CASES, LEARNED_FAMILY_CASES
from .simulation import RATIO_HEADER, ratio_row, size_row
from .tables import SIZE_HEADER, print_table


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "study",
        choices=[
            "size",
            "ratio",
            "presets",
            "dependent",
            "power",
            "findings",
            "peers",
            "confirming",
            "conll",
        ],
    )
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the replicates")
    parser.add_argument("--only", default="", help="run the cases whose name holds this text")
    parser.add_argument(
        "--data", type=Path, help="the folder that holds conll2003/, suite/ and tables/"
    )
    parser.add_argument("--dictionary", type=Path, help="for the ner preset")
    options = parser.parse_args()
    warnings.simplefilter("ignore", AuctionWarning)
    whole_runs = BIDDING_CASES + LEARNED_FAMILY_CASES
    known = CASES + FAMILY_CASES + (() if options.study == "size" else whole_runs)
    cases = [case for case in known if options.only in case.name]
    rows: Iterable[list[str]]
    if options.study == "size":
        rows = (size_row(case, options.scale) for case in cases)
        print_table("Actual over nominal size", SIZE_HEADER, rows)
    elif options.study == "ratio":
        rows = (ratio_row(case, options.scale) for case in cases)
        print_table("False-discovery ratio at alpha = 0.05", RATIO_HEADER, rows)
    elif options.study == "presets":
        rows = presets.rows(options.scale, options.only)
        print_table("False-discovery ratio at alpha = 0.05", presets.HEADER, rows)
    elif options.study == "dependent":
        rows = dependent.size_rows(options.scale, options.only)
        print_table("False-discovery ratio at alpha = 0.05", dependent.HEADER, rows)
    elif options.study == "power":
        rows = dependent.power_rows(options.scale, options.only)
        print_table("Share of fits that find the real column", dependent.POWER_HEADER, rows)
    elif options.study == "findings":
        rows = findings.rows(options.scale, options.only, options.data)
        print_table("Findings at alpha = 0.05", findings.HEADER, rows)
    elif options.study == "peers":
        rows = findings.peer_rows(options.scale, options.only, options.data)
        print_table("False share / share found", findings.PEER_HEADER, rows)
    elif options.data is None:
        parser.error(f"{options.study} needs --data")
    elif options.study == "confirming":
        rows = findings.time_rows(options.data, options.only)
        print_table("What confirming adds to a fit", findings.TIME_HEADER, rows)
    else:
        conll.report(options.data / "conll2003" / "eng.train", options.dictionary, options.scale)


main()
