"""The advertised list of categories, and filing under it by embedding.

The list is computed from the config and the rows each time. No process keeps a copy to go stale.
"""

from collections.abc import Iterable, Mapping, Sequence
from uuid import UUID

from stilltrue_core.config import Config
from stilltrue_core.search.embedding import Vectors
from stilltrue_core.wire.categories import Category

BUILT_IN = {
    "architecture": "How the code is designed: services, modules, classes, functions and APIs.",
    "build": "Installing, compiling and packaging: dependencies, versions and developer tools.",
    "configuration": "Settings, environment variables, flags, defaults, ports, timeouts, limits.",
    "conventions": "Code style, naming, formatting, and rules for commits and pull requests.",
    "data": "Databases, tables, schemas, migrations, queries, caches and storage.",
    "operations": "Deploying and releasing to production, monitoring, alerts and incidents.",
    "people": "Who owns or leads what: teams, roles, contacts, and where someone lives or works.",
    "preferences": "What the user likes, dislikes, prefers or wants.",
    "security": "Authentication, permissions, secrets, tokens, encryption and vulnerabilities.",
    "testing": "Writing and running tests: fixtures, mocks, coverage, flaky tests and CI.",
}

LEAST_SIMILARITY = 0.15
"""A memory that is no nearer than this to any category is filed under none."""


def configured(config: Config) -> dict[str, str]:
    """Descriptions by name, in their order. Of a name that is given twice, the first counts."""
    entries: dict[str, str] = {}
    for each in config.categories:
        entries.setdefault(each.name, each.description)
    return entries or dict(BUILT_IN)


def advertise(entries: Mapping[str, str], rows: Iterable[tuple[UUID, str, str]]) -> list[Category]:
    """`rows` are of id, name and description, and there is one for each configured entry."""
    stored = {
        name: Category(
            id=id, name=name, description=entries.get(name) or own, configured=name in entries
        )
        for id, name, own in rows
    }
    return [stored[name] for name in (*entries, *sorted(stored.keys() - entries.keys()))]


def wording(category: Category) -> str:
    """The text whose embedding stands for the category."""
    return f"{category.name}: {category.description}" if category.description else category.name


def nearest(categories: Sequence[Category], vectors: Vectors, memory: Vectors) -> UUID | None:
    similarities = vectors @ memory
    best = int(similarities.argmax())
    return categories[best].id if similarities[best] >= LEAST_SIMILARITY else None
