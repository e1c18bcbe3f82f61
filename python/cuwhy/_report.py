"""The JSON report, as dictionaries whose main fields are typed attributes too."""

import html
import re
from typing import Any, Dict, List, Optional, cast

_COLOUR = re.compile(r"\x1b\[[0-9;]*m")


class Fix(Dict[str, Any]):
    @property
    def title(self) -> str:
        return cast(str, self["title"])

    @property
    def safety(self) -> str:
        """`safe`, `review` or `manual`."""
        return cast(str, self["safety"])

    @property
    def command(self) -> Optional[str]:
        return self.get("command")

    @property
    def code(self) -> Optional[str]:
        return self.get("code")


class Diagnosis(Dict[str, Any]):
    @property
    def cause(self) -> str:
        return cast(str, self["cause"])

    @property
    def confidence(self) -> str:
        """`proved`, `certain`, `likely` or `possible`."""
        return cast(str, self["confidence"])

    @property
    def blame(self) -> str:
        """`program`, `environment` or `machine`."""
        return cast(str, self["blame"])

    @property
    def summary(self) -> str:
        return cast(str, self["summary"])

    @property
    def fixes(self) -> List[Fix]:
        return [Fix(fix) for fix in self.get("fixes", [])]


class Report(Dict[str, Any]):
    """It prints as the command's text, and a notebook shows it as HTML."""

    def __init__(self, fields: Dict[str, Any], coloured_text: str, page: str = "") -> None:
        super().__init__(fields)
        self._coloured_text = coloured_text.rstrip("\n")
        self._page = page

    @property
    def verdict(self) -> str:
        """`diagnosed`; `unknown`, a GPU failure with no candidate; or `none`."""
        return cast(str, self["verdict"])

    @property
    def diagnoses(self) -> List[Diagnosis]:
        """The best first."""
        return [Diagnosis(diagnosis) for diagnosis in self["diagnoses"]]

    @property
    def cause(self) -> Optional[str]:
        """That of the best diagnosis."""
        return self.diagnoses[0].cause if self["diagnoses"] else None

    @property
    def question(self) -> Optional[Dict[str, str]]:
        """The `id` and `text` of a yes-or-no question that would settle it; `explain()` takes the answer."""
        return self.get("question")

    def fact(self, name: str) -> Optional[str]:
        """The most trusted value of a fact, such as `torch.version`."""
        trust = {"given": 0, "measured": 1, "printed": 2, "inferred": 3}
        facts = [fact for fact in self["facts"] if fact["name"] == name]
        return min(facts, key=lambda fact: trust.get(fact["origin"], 4))["value"] if facts else None

    def text(self, colour: bool = False) -> str:
        return self._coloured_text if colour else _COLOUR.sub("", self._coloured_text)

    def __repr__(self) -> str:
        return self.text()

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(self.text())

    def _repr_html_(self) -> str:
        return (self._page or f"<pre>{html.escape(self.text())}</pre>") + self._how_to_answer()

    def _how_to_answer(self) -> str:
        if not self.question:
            return ""
        answers = {
            fact["name"][len("answer.") :]: {"yes": True, "no": False}.get(fact["value"])
            for fact in self["facts"]
            if fact["name"].startswith("answer.")
        }
        answers[self.question["id"]] = True
        return (
            "<p>To answer the question, call <code>cuwhy.explain()</code> as before and add "
            f"<code>answers={html.escape(repr(answers))}</code>, with False for no.</p>"
        )
