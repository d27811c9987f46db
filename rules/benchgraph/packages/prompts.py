"""The instructions that a solver reads."""

from collections.abc import Sequence
from pathlib import Path

from benchgraph.specs.translation import Header, Side


def render(template: str, **values: object) -> str:
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    return environment.get_template(template).render(values)


def write_prompt(header: Header, source: Side, destination: Side, forbidden: Sequence[str], out: Path) -> None:
    out.write_text(translation_prompt(header, source, destination, forbidden), encoding="utf-8")


def translation_prompt(header: Header, source: Side, destination: Side, forbidden: Sequence[str]) -> str:
    return render(
        "translation.md.jinja",
        header=header,
        source=source,
        destination=destination,
        forbidden=forbidden,
        server=header.type == "server",
    )
