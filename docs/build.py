"""python -m docs.build: draw the gallery's pictures and write the API reference."""

import inspect
import re
from pathlib import Path

from matplotlib import pyplot as plt

import interplay
from interplay.results.base import PlotMethod

DOCS = Path(__file__).parent


def examples(page):
    return re.findall(r"(?ms)^```python\n(.*?)^```", page.read_text(encoding="utf-8"))


def running_example():
    """The names that every page's examples start from."""
    names = {}
    exec(examples(DOCS / "explainer.md")[0], names)
    return names


def draw_gallery():
    names, page = running_example(), DOCS / "gallery.md"
    (DOCS / "pictures").mkdir(exist_ok=True)
    for code, path in zip(examples(page), re.findall(r"\((pictures/.*?)\)", page.read_text()), strict=True):
        eval(code, names).figure.savefig(DOCS / path, dpi=110, metadata={"Software": None})
        plt.close("all")


def api_reference():
    parts = ["# API reference\n\nWritten from the docstrings by `python -m docs.build`.\n"]
    first = ["Explainer", "refits", "compare", "Comparison", "exemplar"]
    public = {name: getattr(interplay, name) for name in dict.fromkeys([*first, *interplay.__all__])}
    public |= {
        f"datasets.{name}": item
        for name, item in inspect.getmembers(public.pop("datasets"), inspect.isfunction)
    }
    for name, item in public.items():
        is_called = inspect.isfunction(item) or name in ("Explainer", "Vivi")
        parts.append(f"## {name}\n\n{_entry(name, item) if is_called else _described(item.__doc__)}")
        for member, value in vars(item).items() if inspect.isclass(item) else ():
            value = getattr(item, member) if isinstance(value, PlotMethod) else value
            if not member.startswith("_") and (inspect.isfunction(value) or isinstance(value, property)):
                parts.append(f"### {name}.{member}\n\n{_entry(member, value, is_method=True)}")
    return "\n".join(parts)


def _entry(name, item, is_method=False):
    if isinstance(item, property):
        return _described(item.__doc__ or "A property.")
    parameters = [p.replace(annotation=p.empty) for p in inspect.signature(item).parameters.values()]
    parameters = parameters[1:] if is_method else parameters
    signature = re.sub(r"<matplotlib[^>]*>", "...", str(inspect.Signature(parameters)))  # default colormaps
    return f"`{name}{signature}`\n\n{_described(item.__doc__)}".rstrip() + "\n"


def _described(docstring):
    """The first paragraphs as prose, and the numpydoc sections as they are."""
    prose, *sections = re.split(r"(?m)^(?=\w+\n-{3,}$)", inspect.cleandoc(docstring or ""), maxsplit=1)
    return "".join([f"{prose.strip()}\n", *(f"\n```text\n{text}\n```\n" for text in sections)])


if __name__ == "__main__":
    plt.switch_backend("agg")
    draw_gallery()
    (DOCS / "api.md").write_text(api_reference(), encoding="utf-8")
