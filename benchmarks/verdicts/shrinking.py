"""How far, and in how much processor time, a fault among 200 actors is shrunk."""

import os
import random
import tempfile

from generated import Builder
from planted import install_plugin

from physplug.compare import compare, shrink


def main():
    with tempfile.TemporaryDirectory() as folder:
        install_plugin(folder)
        for fault, part in (("friction", Builder.slide), ("mass", Builder.collision)):
            builder = Builder(random.Random(0), 2)
            seconds = part(builder) * builder.beat
            builder.pile(200 - len(builder.world.actors))
            options = {"faulty_builtin": {fault: 1.05}}
            scene = builder.world.to_scene().replace(backend_options=options)
            comparison = compare(scene, "builtin,faulty_builtin", seconds=seconds, budget=0)
            began = sum(os.times()[:4])
            small = shrink(scene, comparison)
            print(
                f"{fault}: {len(scene.actors)} actors and {seconds:.2f} s to "
                f"{len(small.scene.actors)} and {small.seconds:.2f} s, "
                f"in {sum(os.times()[:4]) - began:.0f} s"
            )


if __name__ == "__main__":
    main()
