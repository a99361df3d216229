"""Files as people save them, and files that are broken or ask for too much."""

import codecs
import re
import tracemalloc
from pathlib import Path

import pytest

from physplug.formats import assembly, load, text
from physplug.model.errors import FileError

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


@pytest.mark.parametrize("sample", SAMPLES)
def test_text_that_is_not_utf8_is_refused_with_its_line(refusal, sample):
    source = SAMPLES[sample]
    line = source.count("\n", 0, re.search(r"[^\0-\x7f]", source).start()) + 1
    message = refusal(source.encode("cp1252"), sample)
    assert re.match(rf"line {line}\b.*Save the file as UTF-8", message)


@pytest.mark.parametrize("encoding", ["Shift_JIS", "no-such", "UTF-16"])
def test_a_declared_encoding_that_cannot_be_read_is_refused(refusal, encoding):
    assert "Save the file as UTF-8" in refusal(XML.replace("UTF-8", encoding))


@pytest.mark.parametrize("count", [1, 20_000])
@pytest.mark.parametrize("start", ["", "// a comment\n"])
def test_a_repeated_key_is_refused_in_a_file_of_any_size(refusal, count, start):
    actors = ", ".join(['{"name": "a:b", "position": [1.25, 2.5], "tags": ["\\u003a"]}'] * count)
    for each in (actors, actors.replace("\\u003a", "tag")):
        assert "given twice" in refusal(f'{start}{{"actors": [{each}], "actors": []}}')


def test_a_key_repeated_in_another_case_is_refused(refusal):
    assert "given twice" in refusal('{"body": [{}], "Body": []}')
    assert "given twice" in refusal('<world><body position="0,1" Position="0,2"/></world>')


def test_dots_in_strings_and_comments_are_no_deep_key(read):
    dots = ".".join("a" * 500)
    for text_ in (f'"{dots}"', f"'{dots}'", f'"""\n{dots}"""', f"'''\n{dots}'''"):
        assert read(f"# {dots}\nphysplug = 1\nname = {text_}\n").name == dots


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
        ("hello", "this is not a physplug, R.U.B.E, Physix or Tiled scene"),
        ('{"name": "package"}', "this is not a physplug, R.U.B.E, Physix or Tiled scene"),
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
        {"actors": [{"repeat": {"count": 4_900_000}}]},
        {"defaults": {"shapes": [{"type": "circle", "radius": 1}] * 500}, "actors": [{}] * 5000},
        "physplug = 1\n" + "a." * 20_000 + "a = 1",
        "physplug = 1\n[" + '"a" . ' * 20_000 + "a]",
    ],
    ids=["physix", "physix, empty", "ours", "one repeat", "defaults", "dotted key", "dotted table"],
)
def test_what_asks_too_much_is_refused_before_it_expands(refusal, read, content):
    read("<world/>")  # so that plugins are loaded before memory is counted
    tracemalloc.start()
    try:
        assert "beyond the limit of" in refusal(content)
        assert tracemalloc.get_traced_memory()[1] < 50e6
    finally:
        tracemalloc.stop()


def test_instances_that_multiply_are_refused_before_they_expand(refusal, write):
    write(SAMPLES["editor.rube"], "0.rube")
    for level in range(1, 10):
        objects = {"metaworld": {"metaobject": [{"file": f"{level - 1}.rube"}] * 10}}
        write(objects, f"{level}.rube")
    assert "beyond the limit of 1,000,000" in refusal(objects)


def test_what_is_written_out_does_not_count_as_copies(read, refusal, monkeypatch):
    monkeypatch.setattr(assembly, "MAX_COPIES", 10)
    assert len(read({"actors": [*[{}] * 50, {"repeat": {"count": 11}}]}).actors) == 61
    assert "makes 11 copies" in refusal({"actors": [{"repeat": {"count": 12}}]})
