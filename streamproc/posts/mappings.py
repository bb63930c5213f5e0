"""Records that can also be read as dicts, so that `dict(record)` and data frames take them."""

from collections.abc import Iterator, KeysView, Mapping
from typing import Any

from msgspec import Struct, to_builtins
from msgspec.structs import asdict


@Mapping.register
class Row(Struct, gc=False):
    """The record's own fields, followed by those that it has kept of its post in `fields`."""

    def to_dict(self) -> dict[str, Any]:
        own = asdict(self)
        kept = own.pop("fields", None) or {}
        own |= {name: to_builtins(value) for name, value in own.items() if type(value) is list}
        return own | {name: value for name, value in kept.items() if name not in own}

    def keys(self) -> KeysView[str]:
        kept = getattr(self, "fields", None) or ()
        names = dict.fromkeys([*self.__struct_fields__, *kept])
        names.pop("fields", None)
        return names.keys()

    def __getitem__(self, name: str) -> Any:
        if name != "fields" and name in self.__struct_fields__:
            return getattr(self, name)
        return (getattr(self, "fields", None) or {})[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.keys())

    def __len__(self) -> int:
        return len(self.keys())

    get, items, values = Mapping.get, Mapping.items, Mapping.values
