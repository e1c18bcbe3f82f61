"""Made-up secrets and names in the forms that logs have them, and harmless text that looks like them.

Each row of tests/secrets/forms.tsv has a kind, the part that must go or stay, and a text. In the text, §
stands for that part and ⏎ for a line break. `{hex:40}` and its like are drawn when the table is read, so
that the repository holds little that passes for a real key.
"""

import base64
import html
import random
import re
import string
import subprocess
from dataclasses import dataclass
from pathlib import Path

FORMS = Path(__file__).resolve().parents[1] / "tests/secrets/forms.tsv"
ALPHABETS = {
    "alnum": string.ascii_letters + string.digits,
    "url": string.ascii_letters + string.digits + "-_",
    "letters": string.ascii_letters,
    "capitals": string.ascii_uppercase + "234567",
    "hex": "0123456789abcdef",
}


@dataclass
class Form:
    kind: str  # secret, name or keep
    part: str
    template: str

    @property
    def text(self) -> str:
        return self.template.replace("§", self.part).replace("⏎", "\n")

    def is_shown(self, cuwhy: str) -> bool:
        """Whether the HTML report of a log with this text before its failure has the part."""
        log = self.text + "\nRuntimeError: CUDA error: out of memory\n"
        command = [cuwhy, "explain", "--format", "html"]
        page = subprocess.run(command, input=log, capture_output=True, text=True, check=True).stdout
        return self.part in html.unescape(page)


def forms(seed: int = 1) -> list[Form]:
    chance = random.Random(seed)

    def draw(match: re.Match[str]) -> str:
        if match[1] == "base64":
            return base64.b64encode(chance.randbytes(int(match[2]))).decode()
        return "".join(chance.choices(ALPHABETS[match[1]], k=int(match[2])))

    table = re.sub(rf"\{{({'|'.join(ALPHABETS)}|base64):(\d+)\}}", draw, FORMS.read_text())
    return [Form(*row.split("\t")) for row in table.splitlines()[1:]]
