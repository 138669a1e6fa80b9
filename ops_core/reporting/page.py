"""A page of prose, tables and pictures, as one self-contained HTML file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

import pandas as pd

from ops_core.access.wording import BLANK
from ops_core.reporting.templating import data_uri, render


@dataclass(frozen=True)
class Table:
    """Finished text. The first `label_columns` name the row; the others are figures, and align right."""

    kind: ClassVar[str] = "table"
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    caption: str = ""
    label_columns: int = 1

    @classmethod
    def from_frame(
        cls, frame: pd.DataFrame, caption: str = "", formats: str | Mapping[str, str] = ".2f", label_columns: int = 1
    ) -> "Table":
        """The columns, without the index. `formats` is a format spec for all floats, or one for each column."""

        def cell(column: str, value: object) -> str:
            if pd.isna(value):
                return BLANK
            if isinstance(formats, str):
                return format(value, formats if isinstance(value, float) else "")
            return format(value, formats.get(column, ".2f" if isinstance(value, float) else ""))

        rows = [list(map(cell, frame.columns, row)) for row in frame.itertuples(index=False)]
        return cls([str(column) for column in frame.columns], rows, caption, label_columns)


@dataclass(frozen=True)
class Picture:
    kind: ClassVar[str] = "picture"
    png: bytes
    alt: str
    caption: str = ""

    @property
    def source(self) -> str:
        return data_uri(self.png)


@dataclass(frozen=True)
class Highlights:
    """The few figures that answer the page's question, each with its label."""

    kind: ClassVar[str] = "highlights"
    figures: Mapping[str, str]


@dataclass(frozen=True)
class Caution:
    kind: ClassVar[str] = "caution"
    text: str


Block = str | Table | Picture | Highlights | Caution  # a string is a paragraph


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Page:
    title: str
    subtitle: str
    sections: Sequence[Section]
    labels: Sequence[str] = ()  # such as SIMULATED or EXAMPLE LIMITS
    footer: Sequence[str] = ()


def render_page(page: Page) -> str:
    return render("page.html", page=page)
