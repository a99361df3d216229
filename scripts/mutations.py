"""Ways to damage a sound file, for the fuzzer and the tests."""

import io
import re
import zipfile
from random import Random

VALUE = re.compile(r'(?<=[:=,[ ])(?:"[^"\n]*"|[-\d.]+|true|\[[^\[\]]*\]|\{[^{}]*\})')
ODD_VALUES = [
    *("0", "-1", "2", "0.5", "300", "1e-6", "1e30", "1e999", "9" * 400, "1e-320", "null", "true"),
    *("nan", "[]", "{}", "[[]]", "[1, 2, 3]", "[null, 1]", '{"x": []}', '""', '"0"', '"-1"'),
    *('"0,0"', '"1e18,1e18"', '"1e300"', '"7F800000"', '"\\ud800"', '"\\u0000"', '"gear"'),
    *('"mouse"', '"ground"'),
]


def mutated(source: str, rng: Random) -> str:
    """The text with a value or two replaced, and now and then a few characters cut out."""
    for _ in range(rng.randint(1, 2)):
        start = rng.randrange(len(source) or 1)
        if value := VALUE.search(source, start):
            other = rng.choice(rng.choice([ODD_VALUES, VALUE.findall(source)]))
            if source.startswith("<"):
                other = '"{}"'.format(other.replace('"', ""))
            source = source[: value.start()] + other + source[value.end() :]
        if rng.random() < 0.1:
            source = source[:start] + source[start + rng.randint(1, 9) :]
    return source


def damaged(content: bytes, rng: Random) -> bytes:
    """The bytes with one changed, or cut short."""
    at = rng.randrange(len(content))
    return content[:at] + rng.randbytes(1) + (content[at + 1 :] if rng.random() < 0.9 else b"")


def spliced(content: bytes, rng: Random) -> bytes:
    """The bytes with a stretch of them put in elsewhere, at times thousands of times over."""
    start, at = rng.randrange(len(content)), rng.randrange(len(content))
    stretch = content[start : start + rng.choice([1, 2, 5, 20, 200])]
    return content[:at] + stretch * rng.choice([1, 1, 1, 2, 100, 5000]) + content[at:]


def _array(content: bytes, rng: Random) -> bytes:
    """Arrays that hold JSON get their values mutated, under a header that fits."""
    if b'{"' not in content or not content.startswith(b"\x93NUMPY") or rng.random() < 0.3:
        return damaged(content, rng)
    import numpy as np

    old, target = np.load(io.BytesIO(content)), io.BytesIO()
    text = mutated(old.tobytes().decode("latin-1"), rng).encode("latin-1")
    np.save(target, np.frombuffer(text, np.uint8) if old.ndim else np.array(text))
    return target.getvalue()


def repacked(archive: bytes, rng: Random) -> bytes:
    """A sound zip archive, of which one member is not."""
    target = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(archive)) as old, zipfile.ZipFile(target, "w") as new:
        victim = rng.choice([each.filename for each in old.infolist() if each.file_size])
        for name in old.namelist():
            content = old.read(name)
            if name == victim:
                text = name.endswith(".json")
                content = mutated(content.decode(), rng).encode() if text else _array(content, rng)
            new.writestr(name, content)
    return target.getvalue()
