"""The few classes of English words that decide what a clause asserts."""

from stilltrue_core.witness.tokens import Token
from stilltrue_core.witness.words import vocabulary

_NEGATORS = vocabulary("""
    no not never none neither nor nothing cannot without unlike avoid avoids instead rather
    lacks lack ignores ignored ignoring except unsupported unused
""")
CONDITIONS = vocabulary("""
    if when whenever unless once until with given after before while whether passing setting
""")
COPULAS = vocabulary("is are = : be stays remains equals defaults default")
DETERMINERS = vocabulary("a an the its their this that these those any all both each every")

# Imperatives that say that something can be used, and so exists.
RECOMMENDING = vocabulary("use pass call set import override run read compare check give prefer")
IMPERATIVES = RECOMMENDING | vocabulary("""
    add ask assert avoid build bump cast catch change consider convert create debug declare disable
    do don't drop enable ensure expect generate increase keep leave lower make match mock move open
    opt patch pin please put raise reduce register remember remove rename replace rewind sanitize
    stick strip subclass switch treat try turn update validate wrap write
""")
OBLIGATIONS = vocabulary("should shouldn't must mustn't ought could would might may maybe")

# What code is said to do, as opposed to what it was seen doing: it hangs, it is slow.
_VERBS = vocabulary("""
    accept act activate adapt add adjust alias allocate allow authenticate authorize
    become calculate cancel capture cast clean clone compile compress connect consume
    declare deserialize disconnect divide download echo encrypt decrypt ensure execute exit flatten
    gather group increment indent index launch multiply notify pad persist pop process publish
    push query queue reach refresh release rename represent reverse rewrite route sanitize
    say schedule search show specify sum switch sync tell toggle track transform unpack upload answer append apply assert assume attach await bind build cache call cap catch
    chain check choose clamp clear close collect combine come compare compute configure consult
    contain control convert copy count cover create decode default define delegate delete derive
    detect disable discard dispatch do draw drop emit enable encode end enforce equal escape
    evaluate exclude expand expect expire export expose extend extract fall fetch fill filter find
    flush follow format forward generate get give go guess hand handle hash have hold honor honour
    implement import include inherit initialise initialize insert inspect install invoke iterate
    join keep know leave let limit list live load lock log look lowercase make map mark match mean
    merge mutate normalise normalize offer open output override parse pass pick point poll prefer
    prefix prepend print produce provide put raise re-raise read rebuild receive record redirect
    refuse register reject rely remove render replace reply report require reset resolve respond
    restart retry return reuse round run save scan select send serialise serialize serve set sign
    skip sleep sort split start stop store strip stringify subclass support surface swallow take
    throw translate treat trigger trim truncate try turn update use validate verify wait walk warn
    work wrap write yield
""")


def is_negator(token: Token) -> bool:
    return token.text != "None" and (token.word in _NEGATORS or token.word.endswith("n't"))


def is_describing_verb(token: Token) -> bool:
    """Whether it is the present tense of something that code does."""
    word = token.word
    bases = (word[:-1], word[:-2], f"{word[:-3]}y", "have" if word == "has" else "")
    return word.endswith("s") and any(base in _VERBS for base in bases)


def is_base_verb(token: Token) -> bool:
    return token.word in _VERBS


def is_verb(token: Token) -> bool:
    """Whether it can be the verb of a clause whose subject is one thing."""
    is_auxiliary = token.word in ("is", "are", "must", "should", "can") or token.word.endswith(
        "n't"
    )
    return token.role != "argument" and (is_auxiliary or is_describing_verb(token))
