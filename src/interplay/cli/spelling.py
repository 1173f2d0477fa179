"""Match names and levels that were typed differently in different places."""

import unicodedata
from collections.abc import Collection, Sequence
from typing import Any

from interplay.errors import unknown


def tidied(text: str) -> str:
    """A text without the differences that nobody can see."""
    return unicodedata.normalize("NFC", text).replace("\xa0", " ").strip()


def folded(value: Any) -> str:
    """A key that also ignores case, width, a final period, and underscores for spaces."""
    text = unicodedata.normalize("NFKC", str(value)).casefold().replace("_", " ")
    return " ".join(text.split()).removesuffix(".")


def respelled(text: str, known: Collection[str]) -> str | None:
    """The one known spelling of a text, if there is one."""
    if text in known:
        return text
    key = folded(text)
    alike = [other for other in known if folded(other) == key]
    return alike[0] if len(alike) == 1 else None


def chosen_name(option: str, text: str, what: str, names: Collection[str]) -> str:
    name = respelled(text, names)
    if name is None:
        raise unknown(option, text, what, names)
    return name


def matching_label(text: str, labels: Sequence[Any]) -> Any:
    """The class that a typed text means, or None: "1" may be 1, 1.0 or True."""
    by_text = {str(label): label for label in labels}
    if (spelled := respelled(text, by_text)) is not None:
        return by_text[spelled]
    number = as_number(text)
    for label in labels:
        if number is not None and as_number(str(label)) == number:
            return label
    return None


def as_number(text: str) -> float | None:
    try:
        return float({"true": "1", "false": "0"}.get(text.casefold(), text))
    except ValueError:
        return None
