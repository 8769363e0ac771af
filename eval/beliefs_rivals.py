"""How many true updates are found as rivals, against how many unrelated pairs."""

from pathlib import Path
from uuid import uuid4

import click
import numpy as np

from eval.beliefs_data import DATA, longmemeval_option, read_rows, read_updates
from stilltrue_core.config import load_config
from stilltrue_core.search.embedding import Embedder, make_embedder
from stilltrue_core.search.local_model import download
from stilltrue_core.search.passages import passages
from stilltrue_core.search.rivals import THRESHOLD, Note, closeness

FALSE_RATES = (0.001, 0.002, 0.0045, 0.01, 0.02, 0.05)


def report(title: str, pairs: list[tuple[str, str]], embedder: Embedder) -> None:
    olds, news = (
        [Note(uuid4(), text, embedder.embed(passages(text))) for text in side]
        for side in zip(*pairs, strict=True)
    )
    scores = np.array([[closeness(old, new) for new in news] for old in olds])
    true = scores.diagonal()
    unrelated = np.sort(scores[~np.eye(len(pairs), dtype=bool)])[::-1]
    print(f"\n{title}: {len(true)} true pairs, {len(unrelated)} unrelated")
    print("threshold  true found  unrelated found")
    curve = [np.nextafter(unrelated[int(rate * len(unrelated))], 1) for rate in FALSE_RATES]
    for threshold in sorted([*curve, THRESHOLD], reverse=True):
        found, false = np.mean(true >= threshold), np.mean(unrelated >= threshold)
        mark = "  <- in use" if threshold == THRESHOLD else ""
        print(f"{threshold:9.3f}  {found:10.1%}  {false:15.2%}{mark}")


@click.command(help=__doc__)
@longmemeval_option
def main(longmemeval: Path | None) -> None:
    config = load_config()
    if not config.embedder_url and not Path(config.embedder_model).is_dir():
        download(config.embedder_model)
    embedder = make_embedder(config)
    facts = [row for row in read_rows(DATA / "facts.jsonl") if row["label"] == "replaces"]
    report("facts.jsonl", [(row["first"], row["second"]) for row in facts], embedder)
    if longmemeval:
        report("LongMemEval", [(u.old, u.new) for u in read_updates(longmemeval)], embedder)


if __name__ == "__main__":
    main()
