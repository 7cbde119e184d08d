"""Workers read for themselves: from S3, from disks that the driver lacks, and from Dask frames."""

import logging
import os
import sys

import numpy as np
import pandas as pd
import pytest
from distributed_fits.cutting import generated
from distributed_fits.test_intake import auction, awkward, in_memory, with_warnings
from distributed_fits.test_tagging import CONFIG, TRAIN, columns_of
from formats.test_tables import in_batches_of

from auction_core import Auction, DataError, connect
from auction_core._distributed.context import ComputeContext
from auction_core._distributed.tasks import Tasks
from auction_core._fitting.selection import Selector
from auction_core._formats.opening import display_name
from auction_core._tasks.table.parts import cutting, intake

FRAME = generated(rows=6000).round(6)
OWN_DISK = "/proc/self/cwd"
"""A folder that is another one in each process."""
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="it needs /proc")


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    in_batches_of(2000, monkeypatch)
    monkeypatch.setattr(cutting, "PART_ROWS", 2000)
    monkeypatch.setattr(intake, "SAMPLE_ROWS", 200)


@pytest.fixture(scope="module")
def bucket():
    """On an S3 server of our own. Its address is in the environment, which workers inherit."""
    s3fs, moto = pytest.importorskip("s3fs"), pytest.importorskip("moto.server")
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = moto.ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{server.get_host_and_port()[1]}")
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        patch.setenv("AWS_DEFAULT_REGION", "us-east-1")
        for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
            patch.setenv(name, "testing")
        s3fs.S3FileSystem().mkdir("rows")
        FRAME.to_parquet("s3://rows/one.parquet", row_group_size=700)
        for at in range(3):
            part = FRAME[2000 * at : 2000 * (at + 1)]
            part.to_csv(f"s3://rows/csv/{at}.csv.gz", index=False)
            part.to_parquet(f"s3://rows/hive/third={at}/rows.parquet", index=False)
        yield s3fs.S3FileSystem()
        s3fs.S3FileSystem.clear_instance_cache()
    server.stop()


@pytest.fixture(scope="module")
def client(bucket, tmp_path_factory):
    with connect("local:2") as found:
        found.run(os.chdir, folder := tmp_path_factory.mktemp("workers"))
        FRAME.to_csv(folder / "theirs.csv", index=False)
        yield found


def taken_in(data, scheduler=None, **settings):
    """The sample, the digest of all the rows, and the bytes that went to and from the cluster."""
    with ComputeContext(scheduler, "4GB") as context:
        training, whole = intake.read_in_parts(data, Selector(auction(**settings)._plan), context)
        traffic = context.tasks.traffic
        return training, whole.digest, traffic.sent, traffic.received


@pytest.fixture
def expected():
    return taken_in(FRAME)[1]


@pytest.mark.parametrize("name", ["one.parquet", "csv", "csv/*.csv.gz"])
def test_workers_read_a_url_and_the_driver_gets_only_the_sample(
    client, bucket, expected, name, monkeypatch
):
    monkeypatch.setattr(type(bucket), "_call_s3", None)  # The driver can make no request.
    training, digest, _, received = taken_in(f"s3://rows/{name}", client)
    assert digest == expected
    assert len(training.response.values) < 205
    assert received < FRAME.memory_usage().sum() / 4


def test_folders_under_a_url_give_columns(client):
    columns = taken_in("s3://rows/hive/", client)[0].columns
    assert set(columns["third"]) == {0, 1, 2}


def test_a_url_is_fitted_predicted_and_scored_with_no_option(bucket, tmp_path, monkeypatch):
    monkeypatch.setattr(intake, "SAMPLE_ROWS", len(FRAME))
    model, local = auction().fit(url := "s3://rows/csv/*"), auction().fit(FRAME)
    assert model.terms == local.terms != []
    np.testing.assert_allclose(model.predict(url), local.predict(FRAME))
    assert model.evaluate(url) == pytest.approx(local.evaluate(FRAME))
    model.predict_file("s3://rows/one.parquet", output := tmp_path / "out.parquet")
    np.testing.assert_allclose(pd.read_parquet(output)["prediction"], local.predict(FRAME))


def test_a_tagger_reads_a_url(bucket):
    bucket.pipe("rows/text/a.conll", columns_of(TRAIN).encode())
    assert Auction(CONFIG).fit("s3://rows/text/").ledger.equals(Auction(CONFIG).fit(TRAIN).ledger)


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("s3://rows/absent.csv", "cannot read s3://rows/absent.csv: No such file"),
        ("s3://rows/absent.parquet", "s3://rows/absent.parquet"),
        ("s3://rows/*.tsv", r"no files that match s3://rows/\*.tsv"),
        ("nonsense://ann:secret@host/a.csv", "cannot read nonsense://host/a.csv"),
    ],
)
def test_a_bad_url_is_named(bucket, url, cause):
    with pytest.raises(DataError, match=cause) as caught:
        auction().fit(url)
    assert "secret" not in str(caught.value)


def test_a_url_is_shown_without_its_password_or_signature():
    assert display_name("https://ann:p@ss@host/a.csv?signature=1") == "https://host/a.csv"
    assert display_name("s3://rows/part-?.csv") == "s3://rows/part-?.csv"


@on_linux
def test_a_file_that_only_the_workers_have(client, expected):
    assert not os.path.exists(path := f"{OWN_DISK}/theirs.csv")  # noqa: PTH110
    assert taken_in(path, client)[1] == expected


@on_linux
@pytest.mark.parametrize("name", ["ours.csv", "theirs.csv"])
def test_a_file_of_the_driver_s_is_sent_though_the_workers_have_another_of_its_name(
    client, name, tmp_path, monkeypatch, caplog
):
    monkeypatch.chdir(tmp_path)
    (other := FRAME[:5000]).to_csv(name, index=False)
    assert taken_in(f"{OWN_DISK}/{name}", client)[1] == taken_in(other)[1]
    assert "the workers cannot see" in caplog.text


def test_a_persisted_dask_frame_stays_on_its_cluster(client, expected):
    dd = pytest.importorskip("dask.dataframe")
    frame = client.persist(dd.read_parquet("s3://rows/one.parquet", filesystem="fsspec"))
    frame = frame.repartition(npartitions=3)
    _, digest, sent, received = taken_in(frame, client)
    assert digest == expected
    assert max(sent, received) < FRAME.memory_usage().sum() / 4


def test_two_workers_share_one_file_and_agree_on_its_columns(client, tmp_path, monkeypatch):
    in_batches_of(250, monkeypatch)
    monkeypatch.setattr(intake, "SAMPLE_ROWS", 1000)
    awkward().to_csv(path := tmp_path / "awkward.csv", index=False)
    (found, *_), said = with_warnings(taken_in, path, client, model__family="multinomial")
    expected, due = with_warnings(in_memory, path, model__family="multinomial")
    assert said == due
    for name, values in expected.columns.items():
        np.testing.assert_array_equal(found.columns[name], values)


@pytest.mark.parametrize("step", ["read", "sample", "part"])
def test_every_worker_may_be_lost_while_the_data_is_read(
    client, expected, step, tmp_path, monkeypatch
):
    FRAME.to_csv(path := tmp_path / "rows.csv", index=False)
    submit, seen = Tasks.submit, []

    def with_a_loss(tasks, name, calls):
        seen.append(name)
        if name == step and seen.count(name) == (2 if step == "read" else 1):
            for process in client.run(os.getpid).values():
                os.kill(process, 9)
            seen.append("lost")
        return submit(tasks, name, calls)

    monkeypatch.setattr(Tasks, "submit", with_a_loss)
    assert taken_in(path, client)[1] == expected
    assert "lost" in seen
