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
DISCARDING = vocabulary("avoid do don't drop mock patch remove rename replace rewrite delete skip")
OBLIGATIONS = vocabulary("should shouldn't must mustn't ought could would might may maybe")

# What code is said to do, as opposed to what it was seen doing: it hangs, it is slow.
_VERBS = vocabulary("""
    accept act activate adapt add adjust alias allocate allow answer append apply assert assume
    attach authenticate authorize await become bind build cache calculate call cancel cap capture
    cast catch chain check choose clamp clean clear clone close collect combine come compare compile
    compress compute configure connect consult consume contain control convert copy count cover
    create declare decode decrypt default define delegate delete derive deserialize detect disable
    discard disconnect dispatch divide do download draw drop echo emit enable encode encrypt end
    enforce ensure equal escape evaluate exclude execute exit expand expect expire export expose
    extend extract fall fetch fill filter find flatten flush follow format forward gather generate
    get give go group guess hand handle hash have hold honor honour implement import include
    increment indent index inherit initialise initialize insert inspect install invoke iterate join
    keep know launch leave let limit list live load lock log look lowercase make map mark match mean
    merge multiply mutate normalise normalize notify offer open output override pad parse pass
    persist pick point poll pop prefer prefix prepend print process produce provide publish push put
    query queue raise re-raise reach read rebuild receive record redirect refresh refuse register
    reject release rely remove rename render replace reply report represent require reset resolve
    respond restart retry return reuse reverse rewrite round route run sanitize save say scan
    schedule search select send serialise serialize serve set show sign skip sleep sort specify
    split start stop store stringify strip subclass sum support surface swallow switch sync take
    tell throw toggle track transform translate treat trigger trim truncate try turn unpack update
    upload use validate verify wait walk warn work wrap write yield
    abort accumulate bypass coerce concatenate decorate decompress dump evict inject interpret
    listen mask memoize overwrite permit preserve propagate quote redact retain shuffle substitute
    suppress terminate tolerate understand unescape unquote unwrap uppercase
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
