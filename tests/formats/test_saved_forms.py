"""Files as people save them, and files that are broken or ask for too much."""

import codecs
import re
import tracemalloc
from pathlib import Path

import pytest

from physplug.formats import load, text
from physplug.model.errors import FileError, PhysplugWarning

SAMPLES = {
    file.name: file.read_text(encoding="utf-8")
    for file in sorted(Path(__file__).with_name("samples").iterdir())
}
XML = SAMPLES["cart.physix"]
ANY_FORMAT = {
    "byte-order mark": lambda source: codecs.BOM_UTF8 + source.encode(),
    "UTF-16": lambda source: source.encode("utf-16"),
    "UTF-16 without a mark": lambda source: source.encode("utf-16-be"),
    "CRLF": lambda source: source.replace("\n", "\r\n"),
    "Markdown fence": lambda source: f"```text\n{source}```\n",
    "leading blank lines": lambda source: "\n\n" + source,
}


@pytest.mark.parametrize("form", ANY_FORMAT)
@pytest.mark.parametrize("sample", SAMPLES)
def test_encoding_and_extension_do_not_matter(read, sample, form):
    clean = read(SAMPLES[sample], sample)
    assert clean.actors[0].name == "Straße"
    assert read(ANY_FORMAT[form](SAMPLES[sample]), "größe 级.txt") == clean


@pytest.mark.parametrize(
    "content",
    [
        XML.replace("UTF-8", "ISO-8859-1").encode("latin-1"),
        re.sub(r"(\d),", r"\1, ", XML),
        XML.replace('static="1"', 'static="Yes"').replace('bullet="0"', 'bullet="false"'),
        re.sub(r"</?\w+| \w+=", lambda word: word[0].upper(), XML),
        XML.replace("<body", "<Body"),
        XML.replace("<world", '<!DOCTYPE world SYSTEM "physix.dtd"><world xmlns="urn:physix"'),
    ],
    ids=["Latin-1", "spaces", "words", "upper case", "mixed case", "doctype"],
)
def test_physix_as_typed(read, content):
    assert read(content) == read(XML)


def test_undeclared_windows_text_is_read_with_a_warning(read):
    with pytest.warns(PhysplugWarning, match="Windows-1252"):
        assert read(SAMPLES["cart.toml"].encode("cp1252")) == read(SAMPLES["cart.toml"])


@pytest.mark.parametrize("sample", ["cart.json", "export.json", "editor.rube"])
def test_json_may_have_comments_and_trailing_commas(read, sample):
    source = SAMPLES[sample].replace("Zoë", "a // b, ] /* c")
    typed = '// a "level"\n' + source.replace("\n  ]", ", /* last,\n one */\n  ]")
    assert read(typed) == read(source)
    assert read(typed).actors[1].properties["owner"] == "a // b, ] /* c"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "the file is empty."),
        ("hello", "this is not a physplug, R.U.B.E or Physix scene"),
        ('{"name": "package"}', "this is not a physplug, R.U.B.E or Physix scene"),
        ("<svg/>", "line 1, <svg>: this is not a Physix scene"),
        ('/*\n*/{"body": [\n}', "line 3, column 1: broken JSON: expecting value."),
        ('{"body": [', "line 1, column 11: broken JSON: the file ends too soon."),
        ('{"skin": 0,5}', "line 1, column 12: broken JSON: a number has a decimal comma"),
        ('{"actors": [], "skin": 1, "skin": 2}', "skin: the key is given twice"),
        ("physplug = 1\nskin = 0,5", "line 2, column 9: broken TOML: a number has a decimal comma"),
        ('{"actors": [{"\\ud800": 1}]}', "column 15: broken JSON: \\ud800 is half a character."),
        ("skin =\xa01", "line 1, column 7: broken TOML: unexpected no-break space."),
        ('{"body": [{"angle": null}]}', "body[0].angle: expected a number, not null."),
        ('{"a":' * 100_000, "the JSON is nested too deeply."),
        ("<world>" + "<group>" * 1000, "line 1, <group>: elements are nested beyond the limit"),
        ('{"actors": [' * 80 + "]}" * 80, "groups are nested beyond the limit of 64"),
        ('<!DOCTYPE world [<!ENTITY a "b">]><world>&a;</world>', "line 1: XML entities are not"),
    ],
    ids=lambda value: value[:20],
)
def test_a_broken_file_gets_place_and_cause(refusal, content, message):
    assert message in refusal(content)


def test_what_is_no_file_is_refused(tmp_path):
    for path, cause in [
        (tmp_path / "gone.json", "No such file"),
        (tmp_path, "directory"),
        ("https://example.invalid/a.json", "never from a URL"),
        ("no-such-scene", "no such file or shipped scene"),
    ]:
        with pytest.raises(FileError, match=cause):
            load(path)


def test_a_file_beyond_the_size_limit_is_refused(refusal, monkeypatch):
    monkeypatch.setattr(text, "MAX_FILE_BYTES", 100)
    assert "larger than the limit" in refusal(XML)


@pytest.mark.parametrize(
    "content",
    [
        "<world>" + '<repeat count="10000">' * 3 + "<body/>" + "</repeat>" * 3 + "</world>",
        "<world>" + '<repeat count="10000">' * 3 + "</repeat>" * 3 + "</world>",
        {"actors": [{"repeat": [{"count": 10_000}] * 3}]},
    ],
    ids=["physix", "physix, empty", "ours"],
)
def test_nested_repeats_are_refused_before_they_expand(refusal, read, content):
    read("<world/>")  # so that plugins are loaded before memory is counted
    tracemalloc.start()
    try:
        assert "beyond the limit of 10,000,000" in refusal(content)
        assert tracemalloc.get_traced_memory()[1] < 50e6
    finally:
        tracemalloc.stop()


def test_instances_that_multiply_are_refused_before_they_expand(refusal, write):
    write(SAMPLES["editor.rube"], "0.rube")
    for level in range(1, 10):
        objects = {"metaworld": {"metaobject": [{"file": f"{level - 1}.rube"}] * 10}}
        write(objects, f"{level}.rube")
    assert "beyond the limit of 10,000,000" in refusal(objects)
