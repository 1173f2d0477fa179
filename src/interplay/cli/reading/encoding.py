"""Turn a text file's bytes into text."""

import codecs
import re
from collections.abc import Collection
from pathlib import Path

from chardetng_py import detect

from interplay.cli.output import MessageLog
from interplay.cli.spelling import tidied

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}
# Python's codecs for the detector's names. It gives other names mostly for a single Western word.
_CODECS = {
    "UTF-8": "utf-8",
    **{f"windows-{number}": f"cp{number}" for number in (1250, 1251, 1253, 1254, 1255, 1256)},
    "ISO-8859-2": "iso8859_2",
    "Shift_JIS": "cp932",
    "EUC-KR": "cp949",
    "gb18030": "gb18030",
    "Big5": "big5hkscs",
    "cp874": "cp874",
}
_CODE_PAGES = (
    "cp1252",
    *_CODECS.values(),
    "cp1257",
    "mac_roman",
    "cp850",
    "cp852",
    "cp866",
    "koi8_u",
    "euc_jp",
)


def read_text(path: Path, stated: str | None, log: MessageLog) -> tuple[str, str | None]:
    """A file's text, and its code page if that is a guess."""
    raw = path.read_bytes()
    used = stated or _unicode_form(raw) or _CODECS.get(detect(raw, allow_utf8=True), "cp1252")
    guess = None if stated or used.startswith("utf") else used
    try:
        text = raw.decode(used).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        raise ValueError(
            f"{path.name}, line {line}: {raw[error.start : error.end]!r} is not {used} text. "
            "Name the encoding with --encoding, or save the file as CSV in UTF-8."
        ) from None
    if guess and (example := re.search(r"\w{0,12}[^\x00-\x7f]\w{0,12}", text)):
        log.add(
            f"{path.name} was read as {guess}. If {example[0]!r} is misspelled, pass --encoding.",
            quotes_cells=True,
        )
    return text.replace("\0", ""), guess  # zeros pad fixed-width exports


def _unicode_form(raw: bytes) -> str | None:
    """The forms of Unicode, which the detector leaves to its caller."""
    for mark, name in _MARKS.items():
        if raw.startswith(mark):
            return name
    if wide := re.search(rb"(?:[^\0]\0){3}", raw[:10_000]):  # digits and separators, in two bytes each
        return "utf-16-be" if wide.start() % 2 else "utf-16-le"
    return None


def check_guess(guess: str | None, texts: Collection[str], known: Collection[str], file: str) -> None:
    """Stop if a text that the model does not know is one that it knows in another code page."""
    if guess is None:
        return
    spellings = set(map(tidied, known))
    unknown = [text for text in texts if not text.isascii() and tidied(text) not in spellings]

    def mended(code_page: str) -> dict[str, str]:
        reread = {text: text.encode(guess, "replace").decode(code_page, "replace") for text in unknown}
        return {text: other for text, other in reread.items() if tidied(other) in spellings}

    best = max(_CODE_PAGES, key=lambda code_page: len(mended(code_page)))
    for text, other in mended(best).items():
        raise ValueError(
            f"{file} was read as {guess}, which gives {text!r} for {other!r}. Pass --encoding {best}."
        )
