"""Other ways to put a sentence, so that two on one attribute can be laid side by side."""

import re

_NAME = r"(?-i:[A-Z][\w.-]*(?: [A-Z][\w.-]*){0,2})"
_TEAM = r"(?:the )?(?:[\w-]+ ){1,3}(?:team|squad|guild)"
_THING = r"the [^,.]+|[\w-]+(?=,|\W*$)"
_HAS = r"(?:ha(?:s|ve) )?(?:now )?"
_CHANGED = (
    "(?P<verb>changed|switched|moved|migrated|renamed|rescheduled|raised|lowered|increased"
    "|decreased|reduced|bumped|upgraded|downgraded|extended|shortened|cut)"
)
_OWN = "(?:their|its|his|her)"

_FORMS = [
    (re.compile(pattern, re.IGNORECASE), replacement)
    for pattern, replacement in (
        # The Search team owns the index.
        (rf"^({_TEAM}) (now )?(?:owns|is responsible for) ({_THING})", r"\3 is \2owned by \1"),
        (rf"^({_TEAM}) (now )?maintains ({_THING})", r"\3 is \2maintained by \1"),
        (rf"^(the (?!user ).+?) (now )?belongs to ({_TEAM})", r"\1 is \2owned by \3"),
        (
            rf"^({_TEAM}) {_HAS}(?:took|taken) (?:over )?(?:over|ownership of) ({_THING})",
            r"\2 is now owned by \1",
        ),
        (
            rf"^(?:ownership of|responsibility for) (.+?) {_HAS}(?:was |been )?"
            r"(?:passed|moved|transferred|handed(?: over)?) to ",
            r"\1 is now owned by ",
        ),
        # Ada is the tech lead.
        (rf"^({_NAME}) is (now )?(the [^,.]+)", r"\3 is \2\1"),
        (
            rf"^({_NAME}) {_HAS}(?:(?:took|taken) over(?: from {_NAME})?|replaced {_NAME}) "
            r"as (?:the )?([^,.]+)",
            r"the \2 is now \1",
        ),
        # The user changed their bank to Monzo.
        (rf"^(.+?) {_HAS}{_CHANGED} {_OWN} (.+?) (?=to |from )", r"\1's \3 \g<verb> "),
        (rf"^(?:we|I) {_HAS}{_CHANGED} (.+?) (?=to |from )", r"\2 \g<verb> "),
        (rf"^(?:we|I) {_HAS}set (.+?) to ", r"\1 is set to "),
        (rf"^(.+?) {_HAS}switched to (.+?) as {_OWN} ([^,.]+)", r"\1's \3 is now \2"),
        # The user changed jobs and now works at Adyen.
        (rf"^(.+?) {_HAS}(?:was |were |been )?\w+ed\b[^,]* and (?=now )", r"\1 "),
    )
]


def paraphrases(sentence: str) -> list[str]:
    return [
        form.sub(plainer, sentence, count=1) for form, plainer in _FORMS if form.match(sentence)
    ]
