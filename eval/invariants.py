"""A search for false contradictions: notes generated from what is true in both releases.

The facts are read with Python's own `ast`, which the scorer does not use, from each function that
changed between two releases. Each note is true or one of experience, so none may be contradicted.
"""

import ast
import asyncio
import random
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import click

from eval.drift import LIVE, run
from eval.releases import DRIFT, Row, load_rows

Function = ast.FunctionDef | ast.AsyncFunctionDef

EXPERIENCE = (
    "{function} took 40 ms with {name} at {value} on the build hosts.",
    "The team agreed to leave {name} at {value} when calling {function}.",
    "Our {function} test is flaky unless {name} is {value}.",
    "Don't pass {name} to {function}.",
)


def functions(text: str | None) -> dict[str, Function]:
    """Those at the top of a file or of a class, by qualified name. Overloaded ones are left out."""
    try:
        module = ast.parse(text or "")
    except SyntaxError:
        return {}
    scopes = [("", module), *((c.name, c) for c in module.body if isinstance(c, ast.ClassDef))]
    found = [(f"{o}.{f.name}", f) for o, s in scopes for f in s.body if isinstance(f, Function)]
    names = [name for name, _ in found]
    return {name: function for name, function in found if names.count(name) == 1}


def defaults(function: Function) -> dict[str, str]:
    given = function.args
    pairs = [
        *zip(given.args[::-1], given.defaults[::-1], strict=False),
        *zip(given.kwonlyargs, given.kw_defaults, strict=True),
    ]
    return {arg.arg: repr(value.value) for arg, value in pairs if isinstance(value, ast.Constant)}


def facts(function: Function, title: str) -> Iterator[str]:
    for name, value in defaults(function).items():
        yield f"In {title}, {name} defaults to {value}."
        yield f"{title} takes {name}= and uses {value} unless it is given."
    for node in ast.walk(function):
        if isinstance(node, ast.Raise) and isinstance(node.exc, ast.Call):
            yield f"{title} raises {ast.unparse(node.exc.func)} for some inputs."
        elif isinstance(node, ast.Call) and isinstance(node.func, ast.Name | ast.Attribute):
            if "(" not in (called := ast.unparse(node.func)):
                yield f"{title} calls {called}()."
        elif isinstance(node, ast.Compare) and isinstance(
            held := node.comparators[0], ast.Tuple | ast.Set | ast.List
        ):
            items = [repr(item.value) for item in held.elts if isinstance(item, ast.Constant)]
            if len(items) == len(held.elts) > 1:
                yield f"{title} compares {ast.unparse(node.left)} with only {', '.join(items)}."


def notes(pair: Row) -> Iterator[Row]:
    for path in (path for path in pair.old_tree.paths() if path.endswith(".py")):
        now = functions(pair.new_tree.read(path))
        for qualified, old in functions(pair.old_tree.read(path)).items():
            new = now.get(qualified)
            if new and ast.dump(new) == ast.dump(old):
                continue
            title = qualified.strip(".").removesuffix(".__init__")
            row = replace(pair, id=title, path=path, start=old.lineno, end=old.end_lineno)
            true = set(facts(old, title)) & set(facts(new, title) if new else ())
            yield from (replace(row, claim=claim, label="holds") for claim in sorted(true))
            for name, value in defaults(old).items() - (defaults(new).items() if new else ()):
                told = (form.format(function=title, name=name, value=value) for form in EXPERIENCE)
                yield from (replace(row, claim=claim, label="unprovable") for claim in told)


@click.command(help=__doc__)
@click.option("--sample", default=2_000, show_default=True, help="How many notes to check.")
def main(sample: int) -> None:
    rows = [
        row for path in sorted(Path(DRIFT).parent.glob("drift*.jsonl")) for row in load_rows(path)
    ]
    pairs = {row.package: row for row in rows if row.registry == "pypi"}
    generated = sorted((note for pair in pairs.values() for note in notes(pair)), key=repr)
    chosen = random.Random(0).sample(generated, min(sample, len(generated)))
    outcomes = asyncio.run(run(sorted(chosen, key=lambda row: (row.package, row.path))))
    wrong = [outcome for outcome in outcomes if outcome.verdict == "contradicted"]
    for outcome in wrong:
        click.echo(
            f"{outcome.row.package} {outcome.row.path}: {outcome.row.claim} {outcome.reason}"
        )
    true = [outcome for outcome in outcomes if outcome.row.label == "holds"]
    click.echo(f"{len(generated)} notes from {len(pairs)} packages")
    click.echo(f"Contradicted: {len(wrong)} of {len(outcomes)}")
    click.echo(f"True notes made live again: {sum(o.verdict in LIVE for o in true)} of {len(true)}")


if __name__ == "__main__":
    main()
