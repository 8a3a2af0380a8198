"""The manual's links lead somewhere, and the API server takes its manifests."""

import json
import re

import pytest
import yaml

from harness import busybox_job, merge, scripts

PAGES = [scripts.ROOT / "README.md", scripts.ROOT / "CHANGELOG.md", *sorted(scripts.ROOT.glob("docs/*.md"))]
CODE = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
MANIFESTS = [
    pytest.param(text, id=f"{page.stem}-{number}")
    for page in PAGES
    for number, (language, text) in enumerate(CODE.findall(page.read_text()))
    if language == "yaml" and re.search("^(apiVersion|spec):", text, re.MULTILINE)
]


def prose_of(page):
    return CODE.sub("", page.read_text())


def anchors_of(page):
    headings = re.findall("^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_every_link_leads_somewhere(page):
    def is_broken(file, anchor):
        target = page.parent / file if file else page
        return not target.exists() or (anchor and anchor not in anchors_of(target))

    links = re.findall(r"\]\((?!https:)([^)#\s]*)#?([^)\s]*)\)", re.sub("`[^`\n]*`", "", prose_of(page)))
    assert links
    assert [link for link in links if is_broken(*link)] == []


@pytest.mark.parametrize("text", MANIFESTS)
def test_every_manifest_is_accepted(api_cluster, text):
    for document in yaml.safe_load_all(text):
        manifest = document if "apiVersion" in document else merge(busybox_job(), document)
        api_cluster.kubectl("apply", "--dry-run=server", "-f", "-", stdin=json.dumps(manifest))
