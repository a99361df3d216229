"""Ctrl-C, a closed pipe and a full disk leave no traceback, and no good file harmed."""

import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs signals and /dev/full")

OLD = b"a good file"
PRINTING = {
    "help": "--help",
    "run": "run tower --steps 1",
    "compare": "compare cradle --backends builtin --seconds 0.1",
    "check": "check tower",
    "sweep": "sweep cradle --seconds 0.1 --workers 1",
    "backends": "backends",
    "conformance": "conformance --backend builtin --case projectile",
    "bench": "bench tumbler --backends builtin --steps 1",
}
WRITING = {
    "run": "run tower --steps 60 --record old.npz",
    "run-csv": "run tower --steps 60 --record old.csv",
    "compare": "compare cradle --backends builtin --seconds 0.1 --html old.html",
    "convert": "convert tower old.json",
    "render": "render tower -o old.png",
    "sweep": "sweep cradle --seconds 0.1 --vary gravity.y=-9:-1:30 --overwrite -o old.csv",
}
LONG = {
    "run": "run orbits --seconds 100000 --record old.npz",
    "compare": "compare orbits --backends builtin --seconds 5000 --html old.html",
    "convert": "convert large.toml old.json",
    "check": "check large.toml",
    "render": "render orbits --seconds 100 -o old.gif",
    "view": "view tower",
    "sweep": "sweep orbits --seconds 5000 --vary time_step=0.01,0.02 --overwrite -o old.csv",
    "conformance": "conformance",
    "bench": "bench --backends builtin --steps 100000",
}
LARGE = """
[[actors]]
shapes = [{ type = "circle", radius = 0.4 }]
repeat = [{ count = 700, offset = [1, 0] }, { count = 700, offset = [0, 1] }]
"""


@pytest.fixture
def start(tmp_path):
    """Starts a command in a folder where each file that it would write exists already."""
    started, files = [], []

    def start(line, **options):
        for word in line.split():
            if word.startswith("old."):
                files.append(tmp_path / word)
                files[-1].write_bytes(OLD)
        # A limit on file size can leave a cut .pyc file.
        variables = {**os.environ, "PYTHONDONTWRITEBYTECODE": "1", "SDL_VIDEODRIVER": "dummy"}
        options = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, **options}
        # The old files are of no format, which the commands would refuse before any work.
        command = [sys.executable, "-m", "physplug", *line.split(), *["--force"] * ("old." in line)]
        started.append(
            subprocess.Popen(
                command, cwd=tmp_path, env=variables, text=True, start_new_session=True, **options
            )
        )
        return started[-1]

    yield start
    for process in started:
        process.kill()
    assert [file.name for file in files if file.read_bytes() != OLD] == []
    assert list(tmp_path.glob("*.part")) == []


def ending(process):
    complaint = process.communicate(timeout=120)[1]
    assert "Traceback" not in complaint
    assert "Exception ignored" not in complaint
    return process.returncode, complaint


@pytest.mark.parametrize("command", PRINTING)
@pytest.mark.slow("compare", "conformance", "bench")
def test_a_closed_pipe_ends_it_quietly(start, command):
    reader, writer = os.pipe()
    os.close(reader)
    process = start(PRINTING[command], stdout=writer)
    os.close(writer)
    assert ending(process)[0] == 141


@pytest.mark.parametrize("command", ["help", "run", "sweep"])
def test_output_to_a_full_disk_is_reported(start, command):
    with open("/dev/full", "w") as full:
        status, complaint = ending(start(PRINTING[command], stdout=full))
    assert status == 2
    assert "No space left" in complaint


@pytest.mark.parametrize("command", WRITING)
def test_a_file_that_does_not_fit_leaves_the_old_one(start, command):
    import resource

    def fill_the_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200))

    status, complaint = ending(start(WRITING[command], preexec_fn=fill_the_disk))
    assert status == 2
    assert "File too large" in complaint


@pytest.mark.parametrize("command", LONG)
@pytest.mark.slow("check", "convert", "render", "conformance", "bench", "view")
def test_ctrl_c_ends_it_and_its_workers(start, command, tmp_path):
    (tmp_path / "large.toml").write_text(LARGE)
    # Some test runners ignore the signal, and a child would inherit that.
    process = start(LONG[command], preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    family = [parent := psutil.Process(process.pid)]
    while process.poll() is None and sum(map(seconds_worked, family)) < 1.5:
        time.sleep(0.05)
        family = [parent, *parent.children(recursive=True)]
    os.killpg(process.pid, signal.SIGINT)
    assert ending(process)[0] == 130
    survivors = psutil.wait_procs(family, timeout=5)[1]
    assert [each for each in survivors if each.status() != psutil.STATUS_ZOMBIE] == []


def seconds_worked(process):
    try:
        return process.cpu_times().user
    except psutil.NoSuchProcess:
        return 0


def test_ctrl_c_inside_generated_code_exits_as_any_other(tmp_path):
    """Dataclasses and annotations are made by `eval`, where an interrupt may land."""
    (tmp_path / "interrupted.py").write_text(
        "from physplug.cli import main\n"
        "main._run = lambda: eval('(_ for _ in ()).throw(KeyboardInterrupt)')\n"
        "main.main()\n"
    )
    assert subprocess.run([sys.executable, "-m", "interrupted"], cwd=tmp_path).returncode == 130
