"""Recognising what code cannot decide: measurements, incidents, decisions, history and plans."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from stilltrue_core.witness.grammar import DETERMINERS
from stilltrue_core.witness.tokens import Token
from stilltrue_core.witness.words import FUNCTION_WORDS, stem, vocabulary

_REPORTS = re.compile(
    r"""\b(?:
    agreed|decided|decision|settled|chose|consensus|approved|signed\ off|sign-off|voted|mandat\w+
    |(?:team|house|company|project)\ (?:rule|policy|convention|style)|(?:rule|policy|convention)\ :
    |by\ convention|wants?\ (?:us|it|them|\S+\ (?:at|to))|asked|told\ us|(?<!error\ )(?<!message\ )says|said|according\ to|insists?
    |reviewers?|auditors?|standup|retro|post-?mortem|incidents?|outages?|on-?call|banned|forbids
    |(?<!is\ )(?<!are\ )measured|benchmark\w*|profil(?:ed|ing|er)|load\ test\w*|throughput|p(?:50|9\d)|bottleneck
    |slow(?:er|est|ly|s|ness)?|faster|fastest|hot\ (?:path|spot)|overhead|speedup|costs?\ \d
    |(?:takes?|needs?|adds?|spends?|burns?|eats?)\ \d[\d.,]*\ ?(?:[µμnm]?s|sec\w*|min\w*)\b
    |flak\w+|intermittent\w*|sporadic\w*|occasional\w*|sometimes|now\ and\ then|usually|often
    |rarely|typically|tends?\ to|in\ practice|seems?|apparently|probably|suspect\w*|reproduc\w+
    |hangs?|stalls?|freezes?|deadlocks?|segfaults?|crash(?:es|ed)|leaks?|oom\w*|spikes?|misbehaves
    |tests?\ (?:\S+\ ){0,3}(?:fails?|times?\ out|breaks?|pass(?:es)?)\b|observed|noticed|seen
    |(?:about|around|roughly|approximately|nearly|near|~)\ (?:every\ )?(?:\d|once|twice|half)
    |\d\ (?:\w+\ )?(?:in|of|out\ of)\ (?:the\ last\ |every\ )?\d|(?:once|twice)\ a\ (?:day|week|month)
    |\d\ ?%\ of|yesterday|ago|last\ (?:night|week|month|quarter|year|sprint)|(?:in|since)\ 20\d\d
    |(?:mon|tues|wednes|thurs|fri|satur|sun)days?|january|february|march|april|june|july|august
    |september|october|november|december|culprit|the\ (?:reason|cause)|this\ (?:year|quarter|sprint)|nobody|depends?\ on\ it
    |(?:hard|easy|painful|tricky|safe|fine|good|bad|nice|ugly)\ (?:to|enough|for)|too\ (?:low|high|few|many|short|long|small|big)\ for
    |per\ (?:the|our)\ |\d[\d,.]*\ (?:\w+\ )?(?:per|a|/)\ (?:second|sec|s|day|run)|worth|in\ my\ experience|lesson|learn(?:ed|t)
    )(?:\b|(?<=\W)|(?<=\d))""",
    re.VERBOSE,
)
_OTHER_TIMES = re.compile(
    r"\b(?:used to|previously|formerly|originally|historically|no longer|any ?more|todo|planned"
    r"|plans? to|going to|will be (?:removed|renamed|replaced|dropped|raised|lowered|changed)"
    r"|(?:has|have) been (?:removed|renamed|replaced|dropped|raised|lowered|changed)"
    r"|(?:before|until|prior to|as of|in|on) (?:v\d|version|release|\d+\.[\dx]))"
)
# The world around the code. A program that is about one of these may use its name.
_SURROUNDINGS = vocabulary("""
    ci staging prod production laptop office vpn vpc vm cluster pod runner jenkins nightly team
    guild ops legal compliance audit review meeting customer vendor partner provider deployment cdn
    balancer firewall gateway corporate docker kubernetes k8s lambda aws gcp azure heroku cloudflare
    nginx alpine arm64 nfs locally machine fleet region dashboard cpu rss latency profile colleague
    maintainer sla contract outlook safari chrome firefox android ios ide month-end peak traffic
""")
_PAST = vocabulary("""
    was were wasn't weren't had did didn't took saw found went got gave ran broke spent became
    began came fell grew threw caused failed started stopped turned helped tried fixed showed
""")
_BEFORE_A_PARTICIPLE = vocabulary("is are be not isn't or what which whatever")
_PLATFORMS = vocabulary("linux unix python node")
_PLACES = vocabulary("on in at behind under inside against")
_IMPOSING = vocabulary("allows permits recommends imposes demands charges throttles")
_FIRST_PERSON = vocabulary("we our ours us i my")
_CHOOSING = vocabulary("set keep pin override pass configure run call want need prefer like")


def reports_experience(sentence: Sequence[Token]) -> bool:
    return _REPORTS.search(_prose(sentence)) is not None or _is_own_choice(sentence)


def tells_of_other_times(sentence: Sequence[Token]) -> bool:
    return _OTHER_TIMES.search(_prose(sentence)) is not None or _is_past(sentence)


def tells_of_surroundings(sentence: Sequence[Token], code_words: frozenset[str]) -> bool:
    said = {token.text.lower() for token in sentence if not token.quoted and not token.called}
    said |= {word.removesuffix("s") for word in said}
    foreign = said & _SURROUNDINGS | set(_proper_nouns(sentence))
    return any(stem(word) not in code_words for word in foreign)


def _proper_nouns(sentence: Sequence[Token]) -> Iterator[str]:
    """Those that say where something happens, as "on Solaris", or who imposes it."""
    words = ["", *(token.word for token in sentence), "", ""]
    for index, token in enumerate(sentence):
        if (
            token.kind == "word"
            and token.text.istitle()
            and token.word not in FUNCTION_WORDS | _PLATFORMS
        ):
            previous = words[index - 1] if words[index] == "the" and index else words[index]
            if previous in _PLACES or _IMPOSING & {*words[index + 2 : index + 4]}:
                yield token.word


def is_first_person(sentence: Sequence[Token]) -> bool:
    return any(token.word in _FIRST_PERSON for token in sentence)


def _prose(sentence: Sequence[Token]) -> str:
    return " ".join(
        "_" if token.kind == "name" or token.quoted else token.text.lower() for token in sentence
    )


def _is_own_choice(sentence: Sequence[Token]) -> bool:
    """As in "we set the timeout to 30", which is about a caller and not about the default."""
    return is_first_person(sentence) and any(
        token.word.removesuffix("s") in _CHOOSING or token.word in _CHOOSING for token in sentence
    )


def _is_past(sentence: Sequence[Token]) -> bool:
    stated = [token for token in sentence if token.role == "stated"]
    for index, (token, following) in enumerate(pairwise(stated)):
        previous = stated[index - 1] if index else None
        if previous and previous.word in _BEFORE_A_PARTICIPLE | DETERMINERS:
            continue
        has_subject = not previous or previous.kind == "name" or previous.word in _FIRST_PERSON
        has_object = following.kind in ("number", "name") or following.word in DETERMINERS
        is_regular = token.word.endswith("ed") and not token.word.endswith("eed")
        if token.word in _PAST or (is_regular and has_subject and has_object):
            return True
    return False
