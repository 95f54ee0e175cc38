"""Opening a page in headless Chromium."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
needs_chromium = pytest.mark.skipif(CHROMIUM is None, reason="Chromium is not on the path.")
_FLAGS = "headless disable-gpu no-first-run disable-background-networking disable-component-update disable-sync"
_PROBE = """<pre></pre><iframe src="page.html" width="1000"></iframe><script>onload = () => {
  const page = frames[0].document;
  document.querySelector("pre").textContent = JSON.stringify({
    text: page.body.innerText,
    images: [...page.images].map(image => image.naturalWidth),
    tags: [...page.querySelectorAll("*")].map(element => element.localName),
    overflows: page.documentElement.scrollWidth > page.documentElement.clientWidth,
  });
}</script>"""


def opened(path, scratch):
    """What the browser makes of a page, once it is moved away from any other file. Its images must all show."""
    scratch.mkdir()
    shutil.copy(path, scratch / "page.html")
    (scratch / "probe.html").write_text(_PROBE)
    flags = [*_FLAGS.split(), "allow-file-access-from-files", f"user-data-dir={scratch / 'profile'}", "dump-dom"]
    flags += ["no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    command = [CHROMIUM, *(f"--{flag}" for flag in flags), (scratch / "probe.html").as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    seen = json.loads(html.unescape(re.search("<pre>(.*?)</pre>", dom, re.S)[1]))
    assert seen["images"] and all(seen["images"])
    assert not seen["overflows"]
    return seen
