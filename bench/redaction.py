"""How many made-up secrets and names leave an HTML report, beside how many detect-secrets flags."""

import os
import sys
import tempfile
from pathlib import Path

from detect_secrets.core.secrets_collection import SecretsCollection
from detect_secrets.settings import default_settings

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tools"))
from made_up_secrets import Form, forms  # noqa: E402

SEEDS = range(100, 105)  # not the tests' own


def is_flagged(form: Form, folder: Path) -> bool:
    """Anything in the text counts, which favours the peer."""
    log = folder / "job.log"
    log.write_text(form.text + "\n")
    found = SecretsCollection()
    found.scan_file(str(log))
    return bool(found)


def main() -> None:
    drawn = [form for seed in SEEDS for form in forms(seed)]
    print("| kind | texts | cuwhy removes | detect-secrets flags |\n| --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder, default_settings():
        for kind in ("secret", "name", "keep"):
            these = [form for form in drawn if form.kind == kind]
            removed = sum(not form.is_shown(os.environ["CUWHY"]) for form in these)
            flagged = sum(is_flagged(form, Path(folder)) for form in these)
            print(f"| {kind} | {len(these)} | {removed} | {flagged} |")


if __name__ == "__main__":
    main()
