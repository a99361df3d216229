"""A scheduler and two worker processes on loopback, all started here."""

import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

import physplug as pp
from physplug.sweep import Uniform, sweep

distributed = pytest.importorskip("distributed")

WORKER = """
import asyncio, sys, distributed
async def serve():
    async with distributed.Worker(
        sys.argv[1], host="127.0.0.1", nthreads=1, dashboard_address="127.0.0.1:0"
    ) as worker:
        await worker.finished()
asyncio.run(serve())
"""


@pytest.fixture
def short_patience(monkeypatch):
    """By default Dask tries for 30 s to fetch a result from a worker that has been killed."""
    monkeypatch.setenv("DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT", "4s")
    with pytest.importorskip("dask").config.set({"distributed.comm.timeouts.connect": "4s"}):
        yield


@pytest.fixture
def cluster(tmp_path, short_patience):
    """The scheduler's address, and the workers' processes."""
    (tmp_path / "elsewhere").mkdir()
    with distributed.LocalCluster(
        n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0", silence_logs=50
    ) as scheduler:
        address = scheduler.scheduler_address
        workers = [
            subprocess.Popen(
                [sys.executable, "-c", WORKER, address],
                cwd=tmp_path / "elsewhere",
                stderr=subprocess.DEVNULL,
            )
            for _ in range(2)
        ]
        try:
            scheduler.wait_for_workers(2, timeout=60)
            yield address, workers
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


def results_in(journal):
    return journal.read_bytes().count(b"\n") - 1 if journal.exists() else 0


@pytest.mark.slow
@pytest.mark.parametrize("runs", [100, 1000])
def test_a_sweep_gives_one_table_whatever_befalls_it(slide, cluster, tmp_path, monkeypatch, runs):
    address, workers = cluster
    monkeypatch.chdir(tmp_path)
    pp.save(slide, "slide.json")
    parameters = {"ice.friction": Uniform(0.2, 1.0), "time_step": [1 / 60, 1 / 120]}
    options = {"samples": runs // 2, "seed": 7, "measures": "box.position.x", "seconds": 1.5}
    expected = sweep("slide.json", parameters, **options)
    assert expected["status"] == ["ok"] * runs
    for row in expected:
        distance = 2**2 / (2 * row["ice.friction"] * 10)
        assert row["box.position.x"] == pytest.approx(distance, abs=2 * row["time_step"])

    assert sweep("slide.json", parameters, **options, scheduler=address) == expected

    for name, where in {"local": {}, "dask": {"scheduler": address}}.items():
        command = [
            *(sys.executable, "-m", "physplug", "sweep", "slide.json", "-o", f"{name}.csv"),
            *("--vary", "ice.friction=uniform(0.2,1)", "--vary", "time_step=1/60,1/120"),
            *("--samples", str(runs // 2), "--seed", "7", "--seconds", "1.5"),
            *("--measure", "box.position.x", *(f"--{key}={value}" for key, value in where.items())),
        ]
        journal = Path(f"{name}.csv.journal")
        with subprocess.Popen(command) as process:
            while process.poll() is None and results_in(journal) < 1:
                time.sleep(0.001)
            process.kill()
        assert 0 < results_in(journal) < runs
        sweep("slide.json", parameters, **options, **where, output=f"{name}.csv")
        assert results_in(journal) == runs
        assert Path(f"{name}.csv").read_text() == expected.to_csv()

    def end_a_worker(done, total):
        if done == runs // 4:
            workers[0].kill()

    table = sweep("slide.json", parameters, **options, scheduler=address, progress=end_a_worker)
    assert workers[0].wait(5) < 0
    assert table == expected


@pytest.mark.parametrize("address", ["foo://x", "tcp://127.0.0.1", "127.0.0.1:port"])
def test_a_malformed_address_is_refused(slide, address):
    with pytest.raises(pp.InvalidValueError, match="No Dask scheduler answers"):
        sweep(slide, {}, scheduler=address)


@pytest.mark.slow
def test_a_closure_runs_on_the_cluster_and_its_crash_spares_the_workers(cluster):
    address, workers = cluster
    scale = 3

    def build(system, x):
        system.create_world().step()
        return {"y": scale * x if x else os.abort()}

    table = sweep(build, {"x": range(4)}, scheduler=address)
    assert (table["y"], table["status"][0]) == ([None, 3, 6, 9], "crashed")
    assert [worker.poll() for worker in workers] == [None, None]
