"""Recognising what code cannot decide: measurements, incidents, decisions, history and plans."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from stilltrue_core.witness.grammar import DETERMINERS, is_verb
from stilltrue_core.witness.tokens import Token
from stilltrue_core.witness.words import FUNCTION_WORDS, stem, vocabulary

_DECISIONS = (
    r"agreed|decided|decision|settled|chose|consensus|approved|signed off|sign-off|voted|mandat\w+",
    r"(?:team|house|company|project) (?:rule|policy|convention|style)|(?:rule|policy|convention) :",
    r"by convention|wants? (?:us|it|them|\S+ (?:at|to))|told us|said|according to|insists?",
    r"(?<!unless )(?<!when )(?<!if )(?<!is )(?<!are )asked",
    r"(?<!error )(?<!message )says|per (?:the|our)|reviewers?|auditors?|standup|banned|forbids",
    r"nobody|off limits",
)
_MEASUREMENTS = (
    r"(?<!is )(?<!are )measured|benchmark\w*|profil(?:ed|ing|er)|load test\w*|throughput|p50|p9\d",
    r"bottleneck|slow(?:er|est|ly|s|ness)?|faster|fastest|hot (?:path|spot)|overhead|speedup",
    r"(?:costs?|needs?|adds?|takes?|spends?|burns?|eats?) \d[\d.,]* ?(?:[µμnm]?s|sec\w*|min\w*)",
    r"(?:about|around|roughly|approximately|nearly|near|~) (?:every )?(?:\d+|once|twice|half)",
    r"\d[\d,.]* (?:\w+ )?(?:per|a|/) (?:second|sec|s|day|run)|(?:once|twice) a (?:day|week|month)",
    r"\d+ (?:\w+ )?(?:in|of|out of) (?:the last |every )?\d+|\d+ ?% of",
)
_TROUBLES = (
    r"flak\w+|intermittent\w*|sporadic\w*|occasional\w*|sometimes|now and then|reproduc\w+",
    r"hangs?|stalls?|freezes?|deadlocks?|segfaults?|crash(?:es|ed)|leaks?|oom\w*|spikes?",
    r"tests? (?:\S+ ){0,3}(?:fails?|times? out|breaks?|pass(?:es)?)|observed|noticed|seen",
    r"retro|post-?mortem|incidents?|outages?|on-?call|misbehaves|culprit|the (?:reason|cause)",
)
_OPINIONS = (
    r"usually|often|rarely|typically|tends? to|in practice|seems?|apparently|probably|suspect\w*",
    r"(?:hard|easy|painful|tricky|fine|good|bad|nice|ugly) (?:to|enough|for)|plenty|is enough for",
    r"too (?:low|high|few|many|short|long|small|big) for|worth|in my experience|learn(?:ed|t)",
)
_DATES = (
    r"ago|(?:last|this) (?:night|week|month|quarter|year|sprint)|(?:in|since) 20\d\d",
    r"(?:on|every) (?:mon|tues|wednes|thurs|fri|satur|sun)days?|january|february|march|april",
    r"june|july|august|september|october|november|december",
)
_REPORTS = re.compile(
    rf"(?<!\w)(?:{'|'.join(_DECISIONS + _MEASUREMENTS + _TROUBLES + _OPINIONS + _DATES)})(?![a-z])"
)
_CHANGED = "(?:removed|renamed|replaced|dropped|raised|lowered|changed)"
_OTHER_TIMES = re.compile(
    r"\b(?:used to|previously|formerly|originally|historically|no longer|any ?more|todo|planned"
    rf"|plans? to|going to|(?:will be|has been|have been) {_CHANGED}"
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
        if token.word.endswith("ed") and _is_adjective(stated, index):
            continue
        has_subject = not previous or previous.kind == "name" or previous.word in _FIRST_PERSON
        has_object = following.kind in ("number", "name") or following.word in DETERMINERS
        is_regular = token.word.endswith("ed") and not token.word.endswith("eed")
        if token.word in _PAST or (is_regular and has_subject and has_object):
            return True
    return False


def _is_adjective(sentence: Sequence[Token], index: int) -> bool:
    """As in "results are kept for a day and failed jobs for a year"."""
    is_listed = index > 0 and sentence[index - 1].word in (",", ":", "and", "for", "of")
    following = sentence[index + 1]
    is_attribute = following.word not in FUNCTION_WORDS and following.kind != "number"
    return is_listed and is_attribute and any(map(is_verb, sentence[:index]))
