import pytest
from encoder.tiny import save_tiny_encoder

from auction_core._cli.main import main
from auction_core._tasks.tagging.generated import generated_corpus
from auction_core.text import Tagger


@pytest.fixture(scope="session")
def tagger():
    """The ner preset, fitted on generated text."""
    return Tagger("ner").fit(generated_corpus(250, seed=0))


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    """A folder with a random BERT of three layers. Its states are cached beside it."""
    folder = tmp_path_factory.mktemp("encoder")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AUCTION_CACHE", str(folder / "cache"))
        yield str(save_tiny_encoder(folder / "tiny", seed=0))


@pytest.fixture
def auction(capsys):
    """Runs the command in this process, and gives its exit status, its output and its errors."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        status = stop.value.code
        return (1, out, err + status) if isinstance(status, str) else (status, out, err)

    return run
