import os
import re
import shutil

import click
import pytest
from helpers import ROOT, SAMPLES, photo, put, records

from kmquant.cli import cli

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLES = re.findall(
    r"```python\n(.*?)```", "".join(page.read_text("utf-8") for page in PAGES), re.DOTALL
)


@pytest.mark.parametrize("code", EXAMPLES, ids=range(len(EXAMPLES)))
def test_python_examples_run_and_write_what_they_say(code):
    shutil.copytree(SAMPLES, "sample_images")
    exec(code, {})
    written = re.findall(r'save(?:fig)?\("(.*?)"', code)
    assert written and all(os.path.getsize(name) for name in written)


def test_every_command_and_option_is_documented():
    text = (ROOT / "docs" / "commands.md").read_text("utf-8")
    everywhere, context = "".join(page.read_text("utf-8") for page in PAGES), click.Context(cli)
    for name in cli.list_commands(context):
        assert f"## kmquant {name}\n" in text
        command = cli.get_command(context, name)
        for option in (o for parameter in command.params for o in parameter.opts if o[0] == "-"):
            assert f"`{option}" in everywhere, option


def test_every_json_field_is_documented():
    text = (ROOT / "docs" / "pipelines.md").read_text("utf-8")
    (record,) = records("compress", put("a.png", photo()))
    assert [field for field in record if f"`{field}`" not in text] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8").lower())
            assert anchor in [heading.replace(".", "").replace(" ", "-") for heading in headings]
