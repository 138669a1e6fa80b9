"""Each report as it was written: one for every set of operations that somebody reads."""

import base64
import hashlib
import json
import lzma
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path

from ops_core.errors import StoreError
from ops_core.reporting.report import Report
from ops_core.store.files import write_file

Audience = tuple[str, ...] | None  # the operations that a reader is limited to, sorted


def audience(operations: Iterable[str] | None) -> Audience:
    return None if operations is None else tuple(sorted(set(operations)))


def page_path(folder: Path, issue: str) -> Path:
    return folder / "reports" / f"{issue}.html"


def _path(folder: Path, issue: str, readers: Audience) -> Path:
    part = "" if readers is None else "-" + hashlib.sha256(repr(readers).encode()).hexdigest()[:8]
    return folder / "messages" / f"{issue}{part}.json.xz"


def is_kept(folder: Path, issue: str, readers: Audience) -> bool:
    return _path(folder, issue, readers).exists()


def keep_report(folder: Path, issue: str, readers: Audience, report: Report) -> None:
    # The page holds the same picture in the same encoding, so compression stores it once.
    text = json.dumps(asdict(report), default=lambda image: base64.b64encode(image).decode())
    write_file(_path(folder, issue, readers), lzma.compress(text.encode(), preset=1))


def save_page(folder: Path, issue: str, report: Report) -> None:
    write_file(page_path(folder, issue), report.standalone_html.encode())


def stored_report(folder: Path, issue: str, readers: Audience) -> Report:
    path = _path(folder, issue, readers)
    try:
        parts = json.loads(lzma.decompress(path.read_bytes()))
    except (OSError, lzma.LZMAError) as error:
        limited = f" for readers of {', '.join(readers)} alone" if readers else ""
        raise StoreError(f"Report {issue} was not written{limited}, or {path} is lost or damaged.") from error
    return Report(**parts | {"images": {name: base64.b64decode(image) for name, image in parts["images"].items()}})
