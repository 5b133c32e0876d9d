"""Install the product from a wheel and from a git URL, and run its demo outside the source tree."""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.processes.site import ROOT, SiteRunner


def run_uv(*arguments):
    subprocess.run([sys.executable, "-m", "uv", "--quiet", *map(str, arguments)], check=True)


def check_installation(source, directory):
    run_uv("venv", "--python", sys.executable, directory / "venv")
    run_uv(
        "pip", "install", "--python", directory / "venv", "--constraint", ROOT / "requirements.txt", source
    )
    with SiteRunner(directory, program=[directory / "venv" / "bin" / "leastwise"], PYTHONPATH="") as site:
        slug = site.run_command("problems").split()[0]
        assert '"key"' in site.run_command("variants", slug)
        site.start_server("--password", "installed copy", command="demo")
        browser = site.sign_in("student", "installed copy")
        page = browser.get(site.url)
        assert page.status_code == 200 and "/courses/" in page.text
        assets = re.findall(r'"(/static/[^"]+)"', page.text)
        assert any(asset.endswith("site.css") for asset in assets)
        for asset in assets:
            assert browser.get(site.url + asset).status_code == 200, asset
    print(f"Works when installed from {source}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        run_uv("build", "--wheel", "--out-dir", scratch, ROOT)
        check_installation(next(scratch.glob("*.whl")), scratch / "wheel")
        check_installation(f"git+{ROOT.as_uri()}", scratch / "git")
