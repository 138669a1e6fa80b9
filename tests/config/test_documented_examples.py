"""Each TOML block in the docs loads, laid over the complete example at the top of configuration.md."""

import re
import tomllib
from pathlib import Path

import pytest

from ops_core.config.root import Config

ROOT = Path(__file__).parents[2]
NAMED_TABLES = ("stations", "guidance", "operations", "sites")


def blocks(page):
    return re.findall(r"^ *```toml\n(.*?)^ *```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


EXAMPLES = {
    f"{page.name}-{number}": block
    for page in (ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")))
    for number, block in enumerate(blocks(page), 1)
}


@pytest.mark.parametrize("name", EXAMPLES)
def test_a_documented_example_loads(name):
    complete, example = tomllib.loads(EXAMPLES["configuration.md-1"]), tomllib.loads(EXAMPLES[name])
    named = {table: complete[table] | example.get(table, {}) for table in NAMED_TABLES}
    assert Config.model_validate(complete | example | named).sites
