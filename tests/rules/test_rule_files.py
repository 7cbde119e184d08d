"""A file of rules is checked before any data is read, and each mistake has its line."""

import pytest

from auction_core import Auction, ConfigError


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("code: '[A-Z'", "not a regular expression: unterminated character set"),
        (r"code: [A-Z]{3}\d+", "not valid YAML.*single quotes"),
        (r'code: "\d+"', "not valid YAML.*single quotes"),
        (r"code: order #\d+", "as a comment"),
        (r"code: #\d+", "the rule is empty"),
        ("fine: again", "duplicate key"),
        ("code: {regex: a}", "did you mean 'pattern'"),
        ("code: {pattern: a, lable: X}", "did you mean 'label'"),
        ("code: {label: X}", "needs one of"),
        ("code: {pattern: a, hard: true}", "needs the `label`"),
        ("code: {pattern: a, label: X, hard: maybe}", "boolean"),
        ("code: {file: absent.txt}", "there is no file"),
        ("code: [a, b: c]", "a list holds words"),
        ("code: {use: hugingface}", "did you mean 'huggingface'"),
    ],
)
def test_mistakes(tmp_path, line, cause):
    (path := tmp_path / "rules.yaml").write_text(f"# Ideas\nfine: a+\n{line}\n")
    with pytest.raises(ConfigError, match=f"rules.yaml, line 3: .*{cause}"):
        Auction("ner", rules=path)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"label": "A", "pattern": "b"', "not valid JSON"),
        ('{"label": "A"}', 'a "label" and a "pattern"'),
        ('{"label": "A", "pattern": [{"POS": "NOUN"}]}', "POS needs a spaCy pipeline"),
        ('{"label": "A", "pattern": [{"LOWR": "b"}]}', "did you mean 'LOWER'"),
        ('{"label": "A", "pattern": [{"LENGTH": {">": "3"}}]}', "cannot take"),
        ('{"label": "A", "pattern": [{"TEXT": {"REGEX": "("}}]}', "not a regular expression"),
        ('{"label": "A", "pattern": [{"OP": "++"}]}', "is no OP"),
    ],
)
def test_mistakes_in_a_ruler(tmp_path, line, cause):
    (path := tmp_path / "p.jsonl").write_text(f'{{"label": "A", "pattern": "a"}}\n\n{line}\n')
    with pytest.raises(ConfigError, match=f"p.jsonl, line 3: .*{cause}"):
        Auction("ner", rules=path)


def test_a_rule_with_no_name_is_not_read_as_two():
    with pytest.raises(ConfigError, match="put them under its name"):
        Auction("ner", rules=[{"label": "ORG", "pattern": "Acme"}])


def test_a_table_has_no_use_for_bare_words_or_hard_rules():
    with pytest.raises(ConfigError, match="need the `column`"):
        Auction("table", rules={"places": ["north"]})
    with pytest.raises(ConfigError, match="hard rules are for text"):
        Auction("table", rules={"a": {"words": "b", "column": "c", "label": "d", "hard": True}})


def test_no_output_overwrites_the_rules_or_their_lists(tmp_path, auction):
    (words := tmp_path / "words.txt").write_text("kidney\n")
    (rules := tmp_path / "rules.yaml").write_text("rules:\n  organs: {file: words.txt}\n")
    for path in (words, rules):
        before = path.read_text()
        status, _, err = auction(
            "fit", "train.conll", "--config", "ner", "--rules", rules, "-o", path
        )
        assert status and path.name in err and path.read_text() == before
