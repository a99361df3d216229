import pytest

import physplug as pp
from physplug.discovery.config import configured_backend


@pytest.fixture
def project(tmp_path, monkeypatch):
    (tmp_path / "levels").mkdir()
    monkeypatch.chdir(tmp_path / "levels")
    return tmp_path


def test_each_way_of_choosing_beats_the_one_before(project, monkeypatch):
    assert pp.system().name == "builtin"
    (project / "pyproject.toml").write_text('[tool.physplug]\nbackend = "shared"')
    assert configured_backend()[0] == "shared"
    (project / "physplug.toml").write_text('backend = "own"')
    assert configured_backend()[0] == "own"
    (project / "levels/pyproject.toml").write_text('[tool.physplug]\nbackend = "near"')
    assert configured_backend()[0] == "near"
    monkeypatch.setenv("PHYSPLUG_BACKEND", "variable")
    assert configured_backend()[0] == "variable"
    assert pp.system("builtin").name == "builtin"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_configured_backend_runs(project, backend, encoding):
    (project / "physplug.toml").write_text(f'backend = "{backend}"\r\n', encoding=encoding)
    assert pp.system().create_world().backend == backend


def test_another_projects_broken_file_is_passed_over(project):
    (project / "pyproject.toml").write_text("[tool.other\n")
    assert pp.system().name == "builtin"


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ('backnd = "ode"', "Did you mean 'backend'"),
        ("backend = ode", "line 1"),
        ("backend = 3", "in quotes"),
        ('backend = "odee"', "Did you mean 'ode'"),
    ],
)
def test_a_bad_setting_names_its_file(project, content, words):
    (project / "physplug.toml").write_text(content)
    with pytest.raises(pp.PhysplugError, match=words) as refusal:
        pp.system()
    assert "physplug.toml" in str(refusal.value)
