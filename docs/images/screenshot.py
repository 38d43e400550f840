"""Remakes report.png from a real analysis. Needs the test extra, and Chromium on the PATH."""

import shutil
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

HERE = Path(__file__).parent
COMMAND = ["linefill", "analyze", "examples/transpose.toml", "-d", "rk3588", "--html", "-"]
FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
WIDTH = 1160

html = subprocess.check_output([sys.executable, "-m", *COMMAND], cwd=HERE.parents[1], encoding="utf-8")
with sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
    page = browser.new_page(viewport={"width": WIDTH, "height": 1400}, device_scale_factor=1.5)
    page.set_content(html)
    source = page.locator(".code").bounding_box()
    clip = {"x": 0, "y": 0, "width": WIDTH, "height": source["y"] + source["height"] - 1}
    page.screenshot(path=HERE / "report.png", clip=clip)
