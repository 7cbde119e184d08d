"""`auction new-plugin`."""

import pytest


def test_a_new_plugin_installs_is_found_and_passes_its_tests(auction, install, run, tmp_path):
    folder = tmp_path / "Acme-credit"
    assert auction("new-plugin", folder)[0] == 0
    site = install(folder)
    assert "acme_credit.bands  (Acme-credit 0.1.0)" in run(
        "auction", "plugins", site=site, cwd=site
    )
    assert "2 passed" in run("pytest", site=site, cwd=folder)


@pytest.mark.parametrize(
    "name", ["2fast", "a b", "a--b", "naïve", "class", "json", "experts", "sklearn"]
)
def test_a_name_that_would_not_import_is_refused(auction, tmp_path, name):
    status, _, err = auction("new-plugin", tmp_path / name)
    assert status == 1
    assert repr(name) in err
    assert not any(tmp_path.iterdir())


def test_nothing_is_written_over(auction, tmp_path):
    (folder := tmp_path / "mine").mkdir()
    (folder / "README.md").write_text("precious")
    status, _, err = auction("new-plugin", folder)
    assert (status, "is there already" in err) == (1, True)
    assert [path.read_text() for path in folder.iterdir()] == ["precious"]
