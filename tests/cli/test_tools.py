"""What the commands do, called from Python."""

import logging

import auction_core
from auction_core import tools
from auction_core.text import read_conll


def test_the_version_is_the_one_that_the_command_prints(auction):
    version, predictor = auction("--version")[1].splitlines()
    assert version == auction_core.__version__
    assert predictor.split()[1] == ("compiled" if auction_core.COMPILED else "general")
    assert auction_core.__version__[0].isdigit()


def test_a_table_is_checked_into_plain_data(tmp_path):
    (path := tmp_path / "a.csv").write_text("size,paid\n1,yes\n,yes\n3,yes\n")
    found = tools.check_file(path, config="table", settings={"data.target": "paid"})
    assert found["facts"]["rows"] == "3"
    assert found["columns"][0] == {
        "name": "size",
        "kind": "number",
        "missing": 1,
        "values": "1 to 3",
    }
    assert ["does not vary" in problem for problem in found["problems"]] == [True]


def test_the_dictionary_is_checked_whatever_is_being_logged(tmp_path, caplog):
    (path := tmp_path / "a.conll").write_text("Oslo B-LOC\nsleeps O\n")
    caplog.set_level(logging.ERROR, "auction")
    assert "dictionary" in tools.check_file(path)["facts"]["dictionary"]
    assert logging.getLogger("auction").level == logging.ERROR


def test_the_demo_data_is_saved_as_it_is_returned(tmp_path):
    _, test = tools.demo_data(folder=tmp_path / "new")
    saved = read_conll(tmp_path / "new" / "test.conll")
    assert (saved.tokens, saved.spans()) == (test.tokens, test.spans())


def test_components_are_listed_by_role_with_their_options():
    experts = {item["kind"]: item for item in tools.installed_plugins()["components"]["expert"]}
    assert experts["raw"]["options"]["group"]["required"]
    assert experts["context"]["options"]["column"]["default"] == "word"


def test_classifiers_are_compared_on_files_given_as_paths(tmp_path):
    rows = [f"{word} day number {n},{word}\n" for n in range(15) for word in ("good", "bad")]
    (path := tmp_path / "a.csv").write_text("".join(["text,label\n", *rows]))
    features = {"words": {"use": "bag"}, "svm": {"use": "svm", "options": {"group": "words"}}}
    config = {"task": "documents", "features": features, "auction": {"locked": ["svm"]}}
    results = tools.compare_classifiers(path, test=path, config=config)
    assert {name: row["accuracy"] for name, row in results.items()} == {"svm": 1, "auction": 1}
