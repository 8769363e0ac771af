from stilltrue_core import fingerprint
from stilltrue_core.config import Config
from stilltrue_core.fingerprint import scorer_fingerprint


def chat(support_prompt=None, **settings):
    usual = {"scorer_url": "http://127.0.0.1:1/v1", "scorer_model": "a"}
    return scorer_fingerprint(Config(**usual | settings), support_prompt)


def test_another_judge_or_question_has_another_fingerprint(monkeypatch):
    prints = [
        scorer_fingerprint(Config()),
        chat(),
        chat("Is it so?"),
        chat(scorer_api="systemone"),
        chat(scorer_model="b"),
        chat(scorer_reasoning=True),
        chat(scorer_model=None),
        chat(scorer_model=None, scorer_url="http://127.0.0.1:2/v1"),
    ]
    monkeypatch.setattr(fingerprint, "WORDING", ("Reworded.",))
    monkeypatch.setattr(fingerprint, "BUILTIN_RULES_VERSION", 0)
    prints += [chat(), scorer_fingerprint(Config())]
    assert len(set(prints)) == len(prints)


def test_a_new_key_or_address_keeps_scores_and_calibration():
    assert chat() == chat(scorer_key="k", scorer_url="http://127.0.0.1:2/v1", scorer_timeout=1)
