import base64
import sys
import zlib

import pytest

import physplug as pp


def layer(data, how='encoding="csv"', size='width="2" height="1"'):
    return f"<layer {size}><data {how}>{data}</data></layer>"


def thing(attributes, inner=""):
    return f"<objectgroup><object {attributes}>{inner}</object></objectgroup>"


TOO_MUCH = base64.b64encode(zlib.compress(bytes(2**22))).decode()
FAR_APART = "".join(f'<chunk x="{x}" y="{x}" width="1" height="1">1</chunk>' for x in (0, 10**6))
BODY = '<properties><property name="{}" value="{}"/></properties>'


@pytest.mark.parametrize(
    ("layers", "words"),
    [
        (layer("1"), "line 3, <layer>: its size calls for 2 tiles, and its data has 1"),
        (layer("1,x"), "line 3, <layer>: a value cannot be read"),
        (layer("1,-1"), "whole number"),
        (layer("1,9"), "the tileset 'set' has no tile 8"),
        (layer("1,1", 'encoding="hex"'), "the encoding 'hex' is not read"),
        (layer("AAAA", 'encoding="base64" compression="lz4"'), "the compression 'lz4' is not read"),
        (layer("AAAA", 'encoding="base64" compression="zlib"'), "its data is damaged"),
        (layer(TOO_MUCH, 'encoding="base64" compression="zlib"'), "its data has more"),
        (layer("1", size='width="99999" height="99999"'), "more cells than the limit"),
        (layer(FAR_APART), "more cells than the limit"),
        (thing('x="1,5"'), "line 3, <object>: x must be a number, not '1,5'"),
        (thing('template="gone.tx"'), "in the template 'gone.tx': No such file"),
        (thing('template="level.tmx"'), "it must hold an object"),
        (thing('template="sets"'), "this is not a file"),
        (thing("", BODY.format("bodyType", "soft")), "'bodyType' must be static, dynamic"),
        (thing("", BODY.format("friction", "0,5")), "'friction' must be a number"),
        ("<group>" * 70 + "</group>" * 70, "nested beyond the limit"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_fault_is_named_with_its_place(level, layers, words):
    with pytest.raises(pp.FileError, match=words):
        pp.load(level(layers))


@pytest.mark.parametrize("orientation", ["isometric", "staggered", "hexagonal", "oblique"])
def test_other_grids_are_refused_by_name(level, orientation):
    with pytest.raises(pp.FileError, match=f"the map is {orientation}"):
        pp.load(level("", header=f'orientation="{orientation}"'))


def test_a_part_of_a_map_is_told_from_one(refusal):
    assert "a Tiled tileset, not a map" in refusal('<tileset name="set"/>')
    assert "a Tiled world, not a map" in refusal({"type": "world", "maps": []})


def test_a_class_that_holds_itself_is_refused(level, write):
    member = {"name": "next", "type": "class", "propertyType": "Link", "value": {}}
    kind = {"name": "Link", "type": "class", "members": [member]}
    write({"propertyTypes": [kind]}, "game.tiled-project")
    with pytest.raises(pp.FileError, match="classes are nested beyond"):
        pp.load(level(thing('type="Link"')))


@pytest.mark.parametrize("what", ["tileset", "template"])
def test_a_file_outside_the_project_is_read_only_if_admitted(write, tmp_path, what):
    write('<tileset name="set" tilewidth="8" tileheight="8"/>', "art/tileset")
    write('<template><object width="8" height="8"/></template>', "art/template")
    parts = '<tileset firstgid="1" source="../art/tileset"/>' * (what == "tileset")
    parts += thing('template="../art/template"') * (what == "template")
    parts += thing('width="8" height="8"', BODY.format("solid", "true"))
    path = write(f'<map tilewidth="8" tileheight="8">{parts}</map>', "maps/level.tmx")
    with pytest.raises(pp.FileError, match=f"the {what} '../art/{what}' lies outside"):
        pp.load(path)
    assert pp.load(path, allow=tmp_path / "art").actors


def test_no_output_replaces_a_map_or_its_tileset(level, physplug_command, tmp_path):
    path, tileset = level(layer("1,1")), tmp_path / "sets/set.tsx"
    before = tileset.read_bytes()
    with pytest.raises(pp.FileError, match="in the tiled format"):
        pp.save(pp.load(path), path, format="json")
    done = physplug_command("convert", path, tileset, "--to", "json")
    assert "would replace" in done.stderr and tileset.read_bytes() == before


def test_without_the_extra_the_message_says_what_to_install(level, monkeypatch):
    for name in [name for name in sys.modules if name.startswith("physplug.formats.tiled.")]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.delattr("physplug.formats.tiled.reader", raising=False)
    monkeypatch.setitem(sys.modules, "zstandard", None)
    with pytest.raises(pp.FileError, match=r"physplug\[tiled\]"):
        pp.load(level(""))
