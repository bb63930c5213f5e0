"""Rows, of which the first is the header, saved in each table format."""

import csv
import io
import json

import openpyxl
from arro3.core import Array, DataType, Table
from arro3.io import write_parquet


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def as_workbook(*sheets):
    workbook = openpyxl.Workbook(write_only=True)
    for rows in sheets:
        sheet = workbook.create_sheet()
        for row in rows:
            sheet.append(row)
    buffer = io.BytesIO()
    workbook.save(buffer)
    return buffer.getvalue()


def as_parquet(rows, **types):
    """Columns are strings, or integers cast to the type that is given for their name."""
    columns = {
        name: Array(values, DataType.int64()).cast(types[name])
        if name in types
        else Array(values, DataType.string())
        for name, *values in zip(*rows, strict=True)
    }
    buffer = io.BytesIO()
    write_parquet(Table.from_pydict(columns), buffer)
    return buffer.getvalue()


def as_lines(rows):
    return "\n".join(json.dumps(dict(zip(rows[0], row, strict=True))) for row in rows[1:])
