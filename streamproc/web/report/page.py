"""Packs the served page and its data into one file."""

import base64
import hashlib
import re
from pathlib import Path

import msgspec

_STATIC = Path(__file__).resolve().parents[1] / "static"


def page_with(data: str) -> str:
    """The served page, with its files inside it as data URLs."""
    modules = {_name(path): _data_url(path) for path in sorted(_STATIC.rglob("*.js"))}
    imports = msgspec.json.encode({"imports": modules}).decode()
    digest = base64.b64encode(hashlib.sha256(imports.encode()).digest()).decode()
    policy = (
        f"default-src 'none'; script-src data: 'sha256-{digest}'; style-src data:; img-src data:"
    )
    # With no "<" in it, no text can end its script element.
    inert = data.replace("<", r"\u003c")
    licences = (_STATIC / "vendor" / "LICENSES.txt").read_text("utf-8").replace("<", "&lt;")
    inside = (
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">\n'
        f'<script type="importmap">{imports}</script>\n'
        f'<script type="application/json" id="report">{inert}</script>\n'
        f'<template id="licences">{licences}</template>\n'
    )
    page = (_STATIC / "index.html").read_text("utf-8")
    page = re.sub(r'(?<=")static/([\w./]+)', lambda file: _data_url(_STATIC / file[1]), page)
    return page.replace("<title>", inside + "<title>")


def _data_url(path: Path) -> str:
    kind = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}[path.suffix]
    # A data URL has no folder for "./" to mean, so modules go by their names in the import map.
    content = re.sub(
        r'(?<=from ")\.[\w./]+\.js(?=")',
        lambda relative: _name(path.parent / relative[0]),
        path.read_text("utf-8"),
    ).encode()
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def _name(module: Path) -> str:
    return module.resolve().relative_to(_STATIC).as_posix()
