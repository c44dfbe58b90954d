"""How a result shows itself in a notebook."""

from collections.abc import Iterable
from dataclasses import fields, is_dataclass
from html import escape
from typing import Any


def fields_html(result: Any) -> str:
    """A dataclass as a table, without the fields that hold nothing. It serves as a `_repr_html_`."""
    values = {field.name: getattr(result, field.name) for field in fields(result)}
    rows = (_row([name], [value]) for name, value in values.items() if value is not None and value != ())
    return f"<table>{''.join(rows)}</table>"


def table_html(headings: Iterable[str], rows: Iterable[Iterable[Any]]) -> str:
    return f"<table>{_row(headings, [])}{''.join(_row([], row) for row in rows)}</table>"


def _row(headings: Iterable[str], values: Iterable[Any]) -> str:
    cells = [*(f"<th>{each}</th>" for each in headings), *(f"<td>{_shown(each)}</td>" for each in values)]
    return f"<tr>{''.join(cells)}</tr>"


def _shown(value: Any) -> str:
    if isinstance(value, tuple) and all(map(is_dataclass, value)):
        names = [field.name for field in fields(value[0])]
        return table_html(names, ([getattr(each, name) for name in names] for each in value))
    return f"{value:.3f}" if isinstance(value, float) else escape(str(value))
