"""One robot file being read: where its other files are, and what is said about it."""

import os
import re
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from urllib.parse import unquote

from physplug.formats.access import Access, folders_above, not_admitted, note_input
from physplug.formats.faults import Fault, Remarks
from physplug.formats.robots import options
from physplug.model.file_names import names_a_host, path_of, relative_name

_IN_PACKAGE = re.compile(
    r"(?:(?:package|model)://+|(?:file://)?\$\(find +)([^/)]*)\)?/+(.*)", re.DOTALL
)
_PACKAGE_NAME = re.compile(rb"<name>\s*([^<\s]+)\s*</name>")


class Reading:
    def __init__(self, file: Path, access: Access, remarks: Remarks) -> None:
        self.file = file.absolute()
        self.folder = self.file.parent
        self.options = options.current()
        self.warn, self.skip = remarks.add, remarks.skip
        self._access = access
        self._lacking: dict[str, str] = {}
        self._package_name = cache(_package_name)

    def lack(self, feature: str, place: str, what: str) -> None:
        """Note something that changes the motion. The reader goes on as if it were waived."""
        if feature in self.options.waived:
            self.skip(place, f"{what}, waived as {feature}")
        else:
            self._lacking.setdefault(feature, f"{place}: {what}")

    def refuse_what_is_lacking(self) -> None:
        if names := sorted(self._lacking):
            needs = "; ".join(f"{name} ({self._lacking[name]})" for name in names)
            flags = " ".join(f"--waive {name}" for name in names)
            raise Fault(
                f"it needs what physplug lacks: {needs}. To open it all the same, and have it "
                f"move differently, give {flags}, or waive={names!r} where the file is loaded."
            )

    def find(self, name: str, folders: Iterable[Path] = ()) -> Path | None:
        """The file that a URDF means by a path or a `package://` address, if it is there."""
        given = name.strip().replace("\\", "/")
        if found := _IN_PACKAGE.fullmatch(given):
            places = self._in_package(found[1], found[2])
        elif given.startswith("file://"):
            places = iter([self.folder / unquote(given.removeprefix("file://"))])
        elif re.match(r"[a-zA-Z][\w+.-]+://", given):
            return None
        else:
            # Such paths often count from the package, with the file in its `urdf` folder.
            near = [f for i, f in enumerate(self._nearby()) if i < 3 or self._access.admits(f)]
            starts = (*folders, *near, *self.options.packages)
            places = (start / given for start in starts)
        return self.first_of(places)

    def first_of(self, places: Iterable[Path]) -> Path | None:
        """The first file that is there and admitted. It is a fault if there are only others."""
        outside = None
        for place in places:
            if self._access.admits(place):
                if os.path.isfile(place):
                    note_input(place)
                    return place
            elif outside is None and not names_a_host(str(place)) and os.path.isfile(place):
                outside = place
        if outside is not None:
            raise Fault(f"the file {not_admitted(self.name_of(outside), str(self.folder))}")
        return None

    def every_one_of(self, name: str, folders: Iterable[Path]) -> list[Path]:
        """For a file that a library will look for in any of these folders: each is checked."""
        if names_a_host(name):
            raise Fault(f"the file {not_admitted(name, str(self.folder))}")
        places = dict.fromkeys(path_of(name, str(folder)) for folder in folders)
        # A library may shorten `link/..` before the system follows the link.
        places |= dict.fromkeys(Path(os.path.normpath(place)) for place in places)
        found = (self.first_of([place]) for place in places)
        return list({os.path.realpath(path): path for path in found if path}.values())

    def name_of(self, path: Path) -> str:
        return relative_name(path, self.folder)

    def _nearby(self) -> Iterator[Path]:
        yield self.folder
        yield from folders_above(Path(os.path.realpath(self.folder)))

    def _in_package(self, package: str, rest: str) -> Iterator[Path]:
        for folder in self.options.packages:
            yield folder / package / rest
            if package in (folder.name, self._package_name(folder)):
                yield folder / rest
        above = list(folders_above(Path(os.path.realpath(self.folder))))
        for folder in above:
            if package in (folder.name, self._package_name(folder)):
                self._access.admit(folder)
                yield folder / rest
        # A package inside the file's folder, or beside its own as in a workspace.
        yield from (folder / package / rest for folder in self._nearby())
        # A package that has been renamed or unpacked.
        yield from (folder / rest for folder in (*self.options.packages, self.folder))
        yield from (folder / rest for folder in above if self._access.admits(folder))


def _package_name(folder: Path) -> str | None:
    manifest = folder / "package.xml"
    try:
        if not manifest.is_file():
            return None
        with manifest.open("rb") as stream:
            found = _PACKAGE_NAME.search(stream.read(2**16))
    except OSError:
        return None
    return found[1].decode(errors="replace") if found else None
