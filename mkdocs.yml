site_name: physplug
site_description: Write a rigid-body scene once, and run it on any physics engine.
use_directory_urls: false
theme:
  name: readthedocs
  highlightjs: false
  navigation_depth: 2
extra_css: [site/style.css]
hooks: [docs/site/hooks.py]
exclude_docs: |
  *.py
  __pycache__/
markdown_extensions:
  - codehilite: { guess_lang: false }
  - toc: { permalink: true }
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - Home: index.md
  - Getting started: getting-started.md
  - Worlds:
      - Concepts: concepts.md
      - Joints: joints.md
      - Events, sensors and surfaces: events.md
      - Queries: queries.md
      - Affectors and zones: affectors.md
      - Three dimensions: three-dimensions.md
  - Games:
      - The game loop: game-loop.md
      - Avatars: avatars.md
      - Tiles: tiles.md
      - Tiled maps: tiled.md
      - Snapshots: snapshots.md
      - Pictures: pictures.md
  - Robots:
      - Driving and training: robots.md
  - Files:
      - The scene format: scene-format.md
      - R.U.B.E and Physix: other-formats.md
      - Robot files: robot-files.md
      - Files and limits: files.md
  - Studies:
      - Comparing engines: comparing.md
      - Testing across engines: testing.md
      - Sweeps: sweeps.md
      - Batches: batch.md
      - Leaving pybox2d: leaving-pybox2d.md
  - Engines:
      - Backends: backends/index.md
      - Hard scenes: backends/hard-scenes.md
      - builtin: engine.md
      - pymunk: backends/pymunk.md
      - box2d: backends/box2d.md
      - box2d3: backends/box2d3.md
      - ode: backends/ode.md
      - physx: backends/physx.md
      - mujoco: backends/mujoco.md
      - rapier: backends/rapier.md
      - Performance: performance.md
      - Performance in 3D: performance-3d.md
      - What adapters cost: backends/overhead.md
  - Extending:
      - Plugins: plugins.md
      - Writing a backend: writing-a-backend.md
      - Writing a 3D backend: writing-a-3d-backend.md
      - Architecture: architecture.md
  - Reference:
      - Commands: commands.md
      - API: reference.md
      - Glossary: glossary.md
