"""What a pickled world has beyond its snapshot: the program's own objects.

They come after the world exists, since they may refer to it and to its handles.
"""

from typing import Any

from msgspec.structs import replace

from physplug.model.affectors import AffectorType
from physplug.runtime.core import Core
from physplug.runtime.events import Handler
from physplug.runtime.snapshots import TABLES


def attachments(core: Core) -> dict[str, Any]:
    handles = [handle for table in TABLES for handle in getattr(core.registry, table).values()]
    handles += core.registry.avatars.values()
    events = core.events
    return {
        "user_data": [(each, each.user_data) for each in handles if each.user_data is not None],
        "affectors": {
            id_: each._record.source
            for id_, each in core.registry.affectors.items()
            if not isinstance(each._record.source, AffectorType)
        },
        # Spelled out, as a handler may still be unfinished if the pickle started from it.
        "handlers": [
            (handler, {name: getattr(handler, name) for name in Handler.FIELDS})
            for handler in sorted(events.all_handlers(), key=lambda handler: handler.order)
        ],
        "hooks": (events.before, events.after),
        "record_events": events.recording,
    }


def attach(core: Core, attached: dict[str, Any]) -> None:
    for handle, user_data in attached["user_data"]:
        handle.user_data = user_data
    for id_, source in attached["affectors"].items():
        affector = core.registry.affectors[id_]
        affector._record = replace(affector._record, source=source)
        affector._apply = source.apply
    for handler, fields in attached["handlers"]:
        handler.__setstate__({"world": core.registry.world, **fields})
        core.sim.journal.change(core.events.enter, handler)
    core.events.before, core.events.after = attached["hooks"]
    core.events.recording = attached["record_events"]
    core.sim.journal.change(core.contacts.refresh, None)
