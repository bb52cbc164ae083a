import re
import tomllib
from dataclasses import asdict
from pathlib import Path

import pytest

from hoirefine.tracking.causes import Cause
from hoirefine.tracking.config import ContactConfig
from hoirefine.tracking.iet import Rule
from hoirefine.tracking.limits import Limits

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize(("step", "defaults"), [("contacts", ContactConfig()), ("filter", Limits())])
def test_a_page_lists_the_defaults_and_its_example_runs(step, defaults):
    blocks = dict(re.findall(r"```(\w+)\n(.*?)```", (DOCS / f"{step}.md").read_text(), re.DOTALL))
    assert tomllib.loads(blocks["toml"]) == {step: asdict(defaults)}
    exec(blocks["python"], {})


def test_every_rule_and_cause_has_its_row():
    rows = re.findall(r"^\| ([a-z ]+) \|", (DOCS / "filter.md").read_text(), re.MULTILINE)
    assert set(rows) == {*Cause, *Rule} - {Rule.CAPTURE}
