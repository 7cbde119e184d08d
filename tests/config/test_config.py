import re
from pathlib import Path

import pytest

from auction_core import Auction, ConfigError, Expert
from auction_core._config.document import parse_settings
from auction_core._config.presets import preset_names

GOOD = """\
task: tagging
auction:
  alpha: 5e-2
features:
  word: {use: indicators}
  near:
    use: window
    options:
      group: word
experts:
  main:
    use: raw
    bidder: {use: geometric, options: {rate: 0.5}}
    options: {group: [word, near]}
model:
  background: [near]
"""


class Speaks(Expert):
    kind = "test.speaks"
    language: str = "en"
    lexicon: Path | None = None


def load(tmp_path, text, **options):
    path = tmp_path / "my.yaml"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return Auction.from_yaml(path, plugins=[Speaks], **options)._plan


@pytest.mark.parametrize("preset", preset_names())
def test_each_preset_is_valid_and_its_resolved_config_is_a_config(preset):
    resolved = Auction(preset)._plan.resolved()
    assert Auction(resolved)._plan.resolved() == resolved


@pytest.mark.parametrize(
    ("old", "new", "line", "message"),
    [
        ("task: tagging", "task: taging", 1, "did you mean 'tagging'?"),
        ("alpha: 5e-2", "alfa: 5e-2", 3, "did you mean 'alpha'?"),
        ("alpha: 5e-2", "alpha: 2", 3, "less than 1, not 2"),
        ("alpha: 5e-2", "alpha: .nan", 3, "finite number"),
        ("alpha: 5e-2", "payout: 0.5", 2, "payout must be at most alpha"),
        ("alpha: 5e-2", "locked: [wrd]", 3, "did you mean 'word'?"),
        ("alpha: 5e-2", "passes: 0.1", 3, "expected a list"),
        ("experts:", "expert:", 10, "did you mean 'experts'?"),
        ("use: window", "use: windw", 7, "did you mean 'window'?"),
        ("group: word", "grop: word", 9, "did you mean 'group'?"),
        ("group: word", "offsets: [1]", 8, "'group' is required"),
        ("group: word", "group: near", 9, "must be defined above"),
        ("use: raw", "use: rawe", 12, "did you mean 'raw'?"),
        ("use: raw", "use: raw\n    shar: 2", 13, "did you mean 'share'?"),
        ("use: raw", "use: raw\n    spawn: true", 11, "needs `income: payouts`"),
        ("use: raw", "use: raw\n    from_pass: 2", 13, "passes has only 1"),
        ("use: raw", "use: raw\n    share: 0", 10, "no expert has a share"),
        ("rate: 0.5", "rat: 0.5", 13, "did you mean 'rate'?"),
        ("[word, near]", "[word, nearr]", 14, "did you mean 'near'?"),
        ("background: [near]", "background: [far]", 16, "unknown group 'far'"),
        ("  near:", "  word:", 6, 'duplicate key "word"'),
        ("  near:", "\tnear:", 6, "not valid YAML"),
        ("auction:", "dictionary: absent.dict\nauction:", 2, "there is no file"),
    ],
)
def test_a_wrong_config_names_its_line(tmp_path, old, new, line, message):
    with pytest.raises(ConfigError, match=rf"my\.yaml, line {line}: .*{re.escape(message)}"):
        load(tmp_path, GOOD.replace(old, new))


def test_yaml_is_version_1_2_and_paths_are_relative_to_the_file(tmp_path):
    (tmp_path / "words.txt").touch()
    extra = "  own: {use: test.speaks, options: {language: no, lexicon: words.txt}}\nmodel:"
    plan = load(tmp_path, GOOD.replace("model:", extra) + "data: {train: sub/train.conll}\n")
    assert plan.config.auction.alpha == 0.05
    assert plan.entrants[1].expert == Speaks(language="no", lexicon=tmp_path / "words.txt")
    assert plan.config.data.train == tmp_path / "sub/train.conll"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_config_saved_on_windows_is_the_same_config(tmp_path, encoding):
    windows = GOOD.replace("\n", "\r\n").encode(encoding)
    assert load(tmp_path, windows).resolved() == load(tmp_path, GOOD).resolved()


def test_settings_override_add_and_remove(tmp_path):
    pairs = ["auction.alpha=1e-2", "data.train=here.conll", "data.delimiter=,", "experts.main=null"]
    plan = load(tmp_path, GOOD, settings=parse_settings([*pairs, "model.background=[]"]))
    assert plan.config.auction.alpha == 0.01
    assert plan.config.data.train == Path("here.conll")
    assert plan.config.data.delimiter == ","
    assert (plan.entrants, plan.config.model.background) == ([], ())
    with pytest.raises(ConfigError, match=r"the setting auction\.alpa: .*'alpha'"):
        load(tmp_path, GOOD, settings={"auction.alpa": 0.1})
    with pytest.raises(ConfigError, match="KEY=VALUE"):
        parse_settings(["alpha"])


def test_a_mapping_is_not_changed_by_settings():
    config = {"task": "tagging", "auction": {"seed": 1}}
    assert Auction(config, settings={"auction.seed": 2})._plan.config.auction.seed == 2
    assert config == {"task": "tagging", "auction": {"seed": 1}}


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (BOMB, "expands past the limit"),
        ("a: " + "[" * 5000 + "]" * 5000, "limit of 50 levels"),
        ("#" * 1_000_001, "over the limit"),
        ("", "should hold keys"),
        ("- a\n- b\n", "should hold keys"),
        ("auction: {}\n", "needs a task"),
        ("task: !!python/object/apply:os.getcwd []\n", "needs a task"),
    ],
    ids=["aliases", "depth", "size", "empty", "list", "no task", "python tag"],
)
def test_a_file_that_is_no_config_is_refused(tmp_path, text, message):
    with pytest.raises(ConfigError, match=message):
        load(tmp_path, text)


def test_an_unknown_preset_suggests_the_nearest():
    with pytest.raises(ConfigError, match="did you mean 'ner-caseless'"):
        Auction("ner_caseless")


@pytest.mark.parametrize(
    ("preset", "key", "value"),
    [
        ("ner", "sheet", "first"),
        ("table", "scheme", "iob2"),
        ("documents", "label", "topic"),
        ("senses", "text", "sentence"),
        ("cloze", "cluster", "author"),
        ("cloze", "weight", "votes"),
    ],
)
def test_a_data_key_that_the_task_would_ignore_is_refused(preset, key, value):
    with pytest.raises(ConfigError, match=f"unknown key '{key}'"):
        Auction(preset, settings={f"data.{key}": value})


def test_keys_given_for_a_section_join_the_presets():
    settings = {"model": {"epochs": 3}, "auction": {"alpha": 0.01}, "experts": {"context": None}}
    changed, preset = (Auction("ner", settings=s)._plan.config for s in (settings, {}))
    assert changed.model == preset.model.model_copy(update={"epochs": 3})
    assert changed.auction == preset.auction.model_copy(update={"alpha": 0.01})
    assert set(preset.experts) - set(changed.experts) == {"context"}
    assert Auction("ner", settings={"experts": {}})._plan.entrants == []


def test_a_model_given_as_a_config_is_told_apart():
    with pytest.raises(ConfigError, match="is a saved model or dictionary"):
        Auction(Path(__file__).parents[1] / "release" / "saved" / "1-table.model")
