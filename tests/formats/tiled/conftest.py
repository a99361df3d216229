import pytest

import physplug as pp

pytest.importorskip("pytiled_parser")

# A block, a slope that rises to the right over its right half, a ball, and a tile without shapes.
TILESET = """<tileset name="set" tilewidth="16" tileheight="16" tilecount="8" columns="2">
 <image source="sheet.png" width="32" height="64"/>
 <tile id="0"><objectgroup><object id="1" x="0.09" width="15.95" height="16"/></objectgroup></tile>
 <tile id="1"><objectgroup><object id="1" x="8" y="16"><polygon points="0,0 8,-4 8,0"/></object>
  </objectgroup></tile>
 <tile id="2"><objectgroup><object id="1" width="8" height="8"><ellipse/></object></objectgroup>
 </tile>
 {}
</tileset>"""


@pytest.fixture
def level(write):
    """Writes a map of 4 by 2 cells that has these layers, and gives its path."""

    def level(layers, *, tiles="", header="", name="level.tmx"):
        write(TILESET.format(tiles), "sets/set.tsx")
        start = f'<map width="4" height="2" tilewidth="16" tileheight="16" {header}>'
        return write(
            f'{start}\n<tileset firstgid="1" source="sets/set.tsx"/>\n{layers}</map>', name
        )

    return level


@pytest.fixture
def world_of():
    return lambda path: pp.system("builtin").create_world(pp.load(path))
