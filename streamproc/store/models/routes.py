"""The names that no route may have, and the routes that get no labels, with the reasons."""

from collections.abc import Collection

from streamproc.store.database import Database


def reserved_routes(database: Database) -> set[str]:
    return database.members(database.key("reserved"))


def failed_routes(database: Database) -> dict[str, str]:
    found = database.redis.hgetall(database.key("failed-routes"))
    return {route.decode(): reason.decode() for route, reason in sorted(found.items())}


def report_route(database: Database, route: str, reason: str | None) -> None:
    """With no reason, the route works."""
    if reason:
        database.redis.hset(database.key("failed-routes"), route, reason)
    else:
        database.redis.hdel(database.key("failed-routes"), route)


def forget_other_routes(database: Database, in_use: Collection[str]) -> None:
    for route in failed_routes(database).keys() - in_use:
        report_route(database, route, None)
