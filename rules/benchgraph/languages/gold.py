"""Building the reference program, and the flavors of it that the search and the gates need."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from benchgraph import languages, trees
from benchgraph.errors import BuildFailed, InputError, suggestion
from benchgraph.languages.model import Flavor, Program, Recipe
from benchgraph.languages.site import Site, open_site

log = logging.getLogger(__name__)


def build(recipe: Recipe, source: Path, gold: Path, coverage: Path, twin: Path) -> None:
    outs: dict[Flavor, Path] = {"gold": gold, "coverage": coverage, "twin": twin}
    with site_for(recipe, source) as site:
        for flavor, out in outs.items():
            log.debug("building the %s flavor", flavor)
            if program := build_in(site, flavor):
                # Coverage tools read the source, so that flavor keeps it.
                language = languages.language(program.launch.language)
                spared = [f"!*{suffix}" for suffix in (*language.SUFFIXES, ".gcno")] * (flavor == "coverage")
                is_debris = trees.matcher([*language.DEBRIS, *spared])
                trees.copy(site.root, out, lambda name: not is_debris(name), bytecode=True)  # noqa: B023
                Program(out, program.launch).save()


@contextmanager
def site_for(recipe: Recipe, source: Path) -> Iterator[Site]:
    name = recipe.language or languages.detect(source)
    language = languages.language(name)
    system = "command" if recipe.build_command else (recipe.build_system or language.detect(source) or "").lower()
    if not system:
        raise InputError(f"no {name} build system is found in the source", "Set build_system or build_command.")
    with open_site(source, replace(recipe, language=name, build_system=system), language.toolchains(source)) as site:
        yield site


def build_in(site: Site, flavor: Flavor) -> Program | None:
    recipe = site.recipe
    assert recipe.language and recipe.build_system
    try:
        launch = languages.language(recipe.language).build(site, flavor)
    except BuildFailed as error:
        remedy = "Install what it lacks, or give the project's own command as build_command."
        raise BuildFailed(error.cause, error.remedy or remedy) from None
    if launch is None:
        return None
    site.built = flavor
    argv = (*launch.argv, *recipe.arguments)
    launch = replace(launch, argv=argv, language=recipe.language, build_system=recipe.build_system)
    (program := Program(site.root, launch)).save()
    return program


def script_for(site: Site, scripts: dict[str, str]) -> str:
    """The shell command of the site's build system."""
    system = site.recipe.build_system or ""
    if script := site.recipe.build_command or scripts.get(system):
        return script
    raise InputError(f"{site.recipe.language} has no build system '{system}'", suggestion(system, list(scripts)))
