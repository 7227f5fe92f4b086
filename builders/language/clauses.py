"""Turn a question into clauses with a slot where its answer goes.

Each rule reads the tag string of `tagging` with a regular expression. A question that no rule reads gives None:
a dropped item is better than a garbled caption.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from xmc.builders.language import vocabulary, words
from xmc.builders.language.tagging import tag

# Private-use characters, so that users' text cannot be mistaken for them.
SLOT = "\ue000"
WHEN = "\ue001"  # "in", "on" or "at", as the value needs
NOT = "\ue002"  # "not", in the answer to a yes/no question

_KEEP_THEIR_NOUN = {
    "number",
    "page",
    "route",
    "channel",
    "chapter",
    "size",
    "exit",
    "gate",
    "platform",
    "volume",
}
_NEED_NO_OBJECT = {
    "shown",
    "pictured",
    "displayed",
    "seen",
    "depicted",
    "featured",
    "mentioned",
    "listed",
    "visible",
}
_LEAVE_A_GAP = {"called", "named", "titled", "labeled", "labelled", "worth", "priced", "rated", "numbered"}
_VERBS_WITH_PREPOSITION = {
    "point",
    "belong",
    "refer",
    "go",
    "lead",
    "play",
    "come",
    "work",
    "stand",
    "talk",
    "look",
}


@dataclass(frozen=True, slots=True)
class Reading:
    clauses: tuple[str, ...]
    asks: tuple[str, ...]  # the noun phrase that names what is wanted: "brand of this camera"
    wh: str  # "what", "who", "where", "when", "how many", "how much", "how" or "whether"
    verb: str = ""


@dataclass(frozen=True, slots=True)
class _Span:
    tokens: tuple[str, ...]
    tags: str

    def __getitem__(self, part: slice) -> "_Span":
        return _Span(self.tokens[part], self.tags[part])

    def __len__(self) -> int:
        return len(self.tags)

    def __str__(self) -> str:
        return " ".join(self.tokens)

    def split(self, pattern: str) -> list["_Span"]:
        """The pattern's groups, or nothing if it does not match the whole span."""
        match = re.fullmatch(pattern, self.tags)
        return [self[slice(*match.span(group + 1))] for group in range(match.re.groups)] if match else []

    @property
    def head(self) -> str:
        """The last noun before any preposition."""
        match = re.match(r"[dt]*[nvsq]+", self.tags)
        return words.singular(self.tokens[match.end() - 1].lower()) if match else ""

    @property
    def last(self) -> str:
        return self.tokens[-1] if self.tokens else ""

    @property
    def verb(self) -> str:
        match = re.search("[egs]", self.tags)
        return words.verb_lemma(self.tokens[match.start()]) if match else ""


def read(tokens: list[str]) -> Reading | None:
    question = _Span(tuple(tokens), tag(tokens))
    opening = ""
    if parts := question.split(r"([Pe][^WOHR,]+),?(P?[WOHR].{2,})"):
        opening, question = f"{parts[0]}, ", parts[1]
    elif parts := question.split(r"([^,]+),(P[^,]+)"):
        opening, question = f"{parts[1]}, ", parts[0]
    if parts := question.split(r"(P)(W[nv]+[BD].+)"):  # "in what year was it made"
        question = _Span(parts[1].tokens + parts[0].tokens, parts[1].tags + "P")
    rule = _RULES.get(question.tags[:1], _in_place)
    reading = rule(question) if len(question) > 1 else None
    if reading is None:
        return None
    clauses = (re.sub(r" +(?=[ ,])", "", opening + clause).strip() for clause in reading.clauses)
    return replace(reading, clauses=tuple(clauses))


def _what(question: _Span) -> Reading | None:
    wh = "who" if question.tags[0] == "O" else "what"
    parts = question.split(
        r".([nvqc]*(?:f[dt]?[nvqcg]*?)*(?:(?<=[nv])P[dt]?[nvf]+)*?)((?:a?[BDMVse]|(?<=n)v[dtP]).*|)"
    )
    if not parts:
        return None
    asks, rest = parts
    if asks.tags[-1:] in ("f", "d", "t") and rest.tags[:1] == "B" and asks.tags[-1] == "f":
        return None
    if not rest:
        return (
            Reading((f"the {asks} is {SLOT}",), asks.tokens, wh)
            if asks.head in vocabulary.NOUN_ATTRIBUTES
            else None
        )
    if rest.tags[0] == "B":
        return _with_be(wh, asks, rest.tokens[0], rest[1:])
    if (
        parts := rest.split(r"([DMV])([dtpnq].*)")
        if rest.tags[0] != "V" or rest.split("V[dtp].*e.*") and "P" not in rest.tags
        else []
    ):
        return _with_auxiliary(wh, asks, parts[0].last, parts[1])
    return _as_subject(wh, asks, rest)


def _be(phrase: _Span) -> str:
    match = re.match(r"[nvs]+", phrase.tags)
    noun = phrase.tokens[match.end() - 1] if match else ""
    return "are" if noun.islower() and words.singular(noun) != noun else "is"


def _as_subject(wh: str, asks: _Span, rest: _Span) -> Reading | None:
    """The answer does the verb: "who wrote this book", "what word can be seen here"."""
    if rest.tags[0] == "D" or re.search("[BD]", rest.tags) and "t" not in rest.tags and "W" not in rest.tags:
        return None
    clauses = [f"{SLOT} {rest}"] if len(rest) > 1 or not asks else []
    if asks:
        clauses.append(f"the {asks} that {rest} {_be(asks)} {SLOT}")
        if _be(asks) == "are" or asks.head in _KEEP_THEIR_NOUN or "f" in asks.tags:
            clauses = [clauses[-1]]
    elif wh == "who" and (parts := rest.split(r"([es])([dt]n*[nv]|t)")):
        verb, thing = parts
        be = "was" if verb.tags == "e" else "is"
        if thing.last not in ("these", "those") and words.singular(thing.last) == thing.last:
            clauses.append(f"{thing} {be} {words.inflect(verb.verb, 'VBN')} by {SLOT}")
    return Reading(tuple(clauses), asks.tokens, wh, rest.verb)


def _with_be(wh: str, asks: _Span, be: str, rest: _Span) -> Reading | None:
    if not rest or re.search("[BD]", rest.tags) and not re.search("[tWOpR].*[BD]", rest.tags):
        return None
    if (
        rest.tags[0] in "egPbx"
        or rest.split("a+([egP].*|)")
        or rest.tokens[0] in ("visible", "next", "closest", "nearest")
    ):
        if rest.tags[0] == "x":
            rest = rest[1:]
        if rest.tags[-1:] == "P":
            return None
        plain = f"{SLOT} {be} {rest}"
        if not asks:
            return (
                Reading((plain,) if be in ("is", "was") else (), (), wh, rest.verb or rest.tokens[0])
                if rest
                else None
            )
        if be in ("was", "were") and rest.tags[:1] == "e":
            return Reading((f"the {asks} that {be} {rest} {be} {SLOT}",), asks.tokens, wh, rest.verb)
        clauses = [f"the {asks} {rest} {be} {SLOT}"]
        if (
            asks.head in ("word", "letter", "number", "name", "year", "date", "brand")
            and "f" not in asks.tags
        ):
            clauses.append(f"the {asks} {plain}")
        return Reading(tuple(clauses), asks.tokens, wh, rest.verb)
    if gap := _gap_after_be(asks, be, rest):
        return Reading((gap,), asks.tokens, wh, rest.verb or rest.last)
    if rest.tags[-1] in "df":
        return None
    if asks:
        return _equation(wh, asks, be, rest)
    if rest.tags[0] in "nv" and rest.tokens[0].islower() and rest.head in vocabulary.NOUN_ATTRIBUTES:
        rest = _Span(("the", *rest.tokens), "d" + rest.tags)
    clauses = [f"{rest} {be} {SLOT}"]
    if be in ("is", "was") and rest.tokens[0] == "the" and len(rest) < 9:
        clauses.append(f"{SLOT} {be} {rest}")
    return Reading(tuple(clauses), rest.tokens, wh)


def _gap_after_be(asks: _Span, be: str, rest: _Span) -> str | None:
    """The answer follows a verb or a preposition: "what is this book about", "what year was it made"."""
    if not asks and rest.head in vocabulary.NOUN_ATTRIBUTES and rest.head not in vocabulary.DOMAINS:
        return None
    temporal = vocabulary.NOUN_ATTRIBUTES.get(asks.head) in ("year", "date", "time")
    parts = rest.split(r"([dtpnq][^egb]*?)(a?b?[eg].*|P|(?<=[nvtp])f)") or rest.split(r"([dtpnq].*)(P)")
    if not parts:
        return f"{rest[:-1]} {be} worth {SLOT}" if rest.last == "worth" else None
    subject, tail = parts
    filler = _filler(asks)
    if tail.tags[-1] in "Pf" or tail.last in _LEAVE_A_GAP:
        return f"{subject} {be} {tail} {filler}"
    if tail.tokens[0] in _NEED_NO_OBJECT or tail.tags[0] == "b" and len(subject) > 1:
        return None
    if temporal and tail.tags[0] == "e":
        return f"{subject} {be} {tail} {WHEN} {SLOT}"
    if tail.tags[0] == "g" and tail.verb in vocabulary.COMMON_VERBS - _VERBS_WITH_PREPOSITION | {"drink"}:
        if parts := tail.split(r"(g)(P.*|a?)"):
            return f"{subject} {be} {parts[0]} {filler} {parts[1]}"
    return None


def _equation(wh: str, asks: _Span, be: str, rest: _Span) -> Reading | None:
    """ "what brand is this beer", "what kind of beer is this", "what movie is this"."""
    attribute = vocabulary.NOUN_ATTRIBUTES.get(asks.head, "")
    if parts := rest.split(r"([tp])(a?|[Pe].*)"):
        pointer, where = parts
        if pointer.last in ("he", "she"):
            return Reading(
                (f"{'his' if pointer.last == 'he' else 'her'} {asks} {where} is {SLOT}",), asks.tokens, wh
            )
        single = "was" if be in ("was", "were") else _be(asks)
        kind_of = asks.split(r"([nv]+)f([nv]+)")
        if (
            kind_of
            and pointer.tags == "t"
            and (be == "is") == (_be(kind_of[1]) == "is")
            and attribute != "type"
        ):
            return Reading(
                (f"the {kind_of[0]} of {pointer} {kind_of[1]} {where} {single} {SLOT}",), asks.tokens, wh
            )
        shown = [str(where)] if where else ["shown", "here", "pictured"][: 1 if attribute == "time" else 3]
        return Reading(tuple(f"the {asks} {place} {single} {SLOT}" for place in shown), asks.tokens, wh)
    if rest.tags[0] == "p":
        return None
    if attribute in ("color", "number") and len(asks) == 1 and rest.head != asks.head:
        clauses = (f"{rest} {be} {_filler(asks)}", f"the {asks} of {rest} is {SLOT}")
    elif (
        attribute
        in (
            "brand",
            "type",
            "year",
            "model",
            "flavor",
            "measure",
            "price",
            "team",
            "date",
            "time",
            "language",
            "percent",
        )
        and "f" not in asks.tags
    ):
        clauses = (f"the {asks} of {rest} is {SLOT}",) * 2
    else:
        clauses = (f"{rest} {be} {SLOT}",) * 2
    if rest.head == asks.head and rest.tokens[0] == "the":  # "what brand is the brand"
        clauses = (f"{rest} {be} {SLOT}",) * 2
    return Reading(tuple(dict.fromkeys(clauses)), asks.tokens, wh)


def _filler(asks: _Span) -> str:
    return (
        f"{asks.head} {SLOT}"
        if asks.head in _KEEP_THEIR_NOUN and "f" not in asks.tags and _be(asks) == "is"
        else SLOT
    )


def _main_verb(clause: _Span) -> int | None:
    """Where the verb is in "the light sign read on the window": most English nouns are verbs, too."""
    found = [
        at
        for at, word in enumerate(clause.tokens)
        if clause.tags[at] in "vsb" and at and clause.tags[at - 1] not in "Pf"
    ]

    def doubt(at: int) -> tuple[bool, bool, bool]:
        word = clause.tokens[at]
        lemma = words.verb_lemma(word)
        is_thing = lemma in vocabulary.DOMAINS or lemma in vocabulary.NOUN_ATTRIBUTES
        return (
            lemma not in vocabulary.COMMON_VERBS and word != "be",
            is_thing,
            clause.tags[at + 1 : at + 2] in ("v", "n"),
        )

    best = min(found, key=doubt, default=None)
    return None if best is None or doubt(best)[:2] == (True, True) else best


def _declare(auxiliary: str, clause: _Span) -> tuple[str, str, _Span] | None:
    """Undo the inversion: "does | the sign say here" gives "the sign says", "say" and "here"."""
    at = _main_verb(clause)
    if at is None:
        return None
    verb = words.verb_lemma(clause.tokens[at]) or clause.tokens[at]
    subject = clause[:at]
    if (
        auxiliary == "do"
        and subject.tags[0] != "p"
        and "c" not in subject.tags
        and _be(subject[1:]) == "is"
        and subject.tokens[0] in ("the", "this")
    ):
        auxiliary = "does"
    form = {"do": "VB", "does": "VBZ", "did": "VBD"}.get(auxiliary)
    finite = words.inflect(verb, form) if form else f"{auxiliary} {verb}"
    return f"{subject} {finite}", verb, clause[at + 1 :]


def _fill_gap(start: str, verb: str, tail: _Span, filler: str) -> str | None:
    if tail.tags[-1:] in ("P", "f") or tail.last in ("up", "out"):
        return f"{start} {tail} {filler}"
    if tail.tags[-1:] == "B":  # "the clock say it is"
        return f"{start} {tail} {filler}"
    if parts := tail.split(r"([pdtnv]*P[vb])(P.*|)") if "to" in tail.tokens else []:  # "want you to make"
        return f"{start} {parts[0]} {filler} {parts[1]}"
    if tail.split(r"(P.*|a?|g.*|eP.*)"):
        return f"{start} {filler} {tail}"
    if tail.split(r"(B.*)") or verb in ("tell", "give", "call") and tail.tags in ("p", "n"):
        return f"{start} {filler} {tail}" if tail.tags[0] == "B" else f"{start} {tail} {filler}"
    return None


def _with_auxiliary(wh: str, asks: _Span, auxiliary: str, clause: _Span) -> Reading | None:
    if not (declared := _declare(auxiliary, clause)):
        return None
    start, verb, tail = declared
    temporal = vocabulary.NOUN_ATTRIBUTES.get(asks.head) in ("year", "date", "time")
    if (
        temporal
        and verb
        not in ("say", "read", "show", "display", "have", "indicate", "tell", "list", "mention", "state")
        and tail.tags[-1:] != "P"
    ):
        filled: str | None = f"{start} {tail} {WHEN} {SLOT}"
    else:
        filled = _fill_gap(start, verb, tail, _filler(asks))
    if filled is None or verb == "do":
        return None
    if asks.head in ("kind", "type", "brand") and "f" in asks.tags:
        filled = f"the {asks} that {start} {tail} is {SLOT}"
    return Reading((filled,), asks.tokens, wh, verb)


def _how(question: _Span) -> Reading | None:
    degree = question.tokens[1]
    parts = question.split(r"H.([nvsqcgf]*?(?:f[dt][nv]+)?(?:P[dt]?[nv]+)*?)([BDMVe].*|(?<=n)v[dtPn].*|)")
    if not parts:
        return None
    asks, rest = parts
    wh = f"how {degree}" if degree in ("many", "much") else "how"
    amount = f"{SLOT} {asks}" if degree == "many" else SLOT
    noun = {"many": "number", "much": "amount"}.get(degree, "")
    counted = f"the {noun} {'' if asks.tags[:1] == 'f' else 'of'} {asks}"
    clause: str | None = None
    verb = rest.verb
    if rest.tags[:1] in ("D", "M") and rest.tags[1:2] != "b":
        if declared := _declare(rest.tokens[0], rest[1:]):
            start, verb, tail = declared
            if verb in ("cost", "take", "weigh") or wh == "how":
                clause = f"{start} {tail} {amount}" if tail.tags[-1:] == "P" else f"{start} {amount} {tail}"
            elif degree == "much" and asks:
                clause = f"{counted} that {start} {tail} is {SLOT}"
            else:
                clause = _fill_gap(start, verb, tail, amount)
    elif asks and noun and (parts := rest.split(r"(B)x?([Pa].*|)") or rest.split(r"(B?)(?<=^)()")):
        clause = f"{counted} {parts[1]} {'was' if parts[0].last in ('was', 'were') else 'is'} {SLOT}"
    elif parts := rest.split(r"(B)([dtpnq].*)"):
        be, subject = parts[0].last, parts[1]
        if gap := _gap_after_be(asks[:0], be, subject):
            clause = gap.replace(SLOT, amount)
        elif degree == "much" and not asks:
            clause = f"the price of {subject} is {SLOT}"
        elif noun:
            clause = f"{subject} {be} {amount}"
        elif degree in ("long", "tall", "wide", "high", "deep", "old"):
            clause = f"{subject} {be} {SLOT} {degree}"
    elif asks and noun:
        past = rest.tags[0] == "e" or rest.tokens[0] in ("was", "were", "had")
        clause = f"{counted} that {rest} {'was' if past else 'is'} {SLOT}"
    return Reading((clause,), asks.tokens, wh, verb) if clause else None


def _where_or_when(question: _Span) -> Reading | None:
    wh = question.tokens[0]
    link = WHEN if wh == "when" else "in"
    if parts := question.split(r"R(B)([dtpnq][^egBD]*?)(b?[eg].*|P|)"):
        be, subject, tail = parts
        start, verb = f"{subject} {be}", tail.verb
    elif (parts := question.split(r"R([DM])(.+)")) and (declared := _declare(parts[0].last, parts[1])):
        start, verb, tail = declared
    else:
        return None
    if tail.tags[-1:] == "P":
        link = ""
    elif wh == "where" and verb in ("go", "lead", "head", "travel", "point", "fly", "take"):
        link = "in" if tail.last == "taken" else "to"
    return Reading((f"{start} {tail} {link} {SLOT}",), (), wh, verb)


def _whose(question: _Span) -> Reading | None:
    if parts := question.split(r"Z([nv]+)(B)([Pe].*)"):
        asks, be, rest = parts
        link = "" if asks.head == "name" else "that of"
        return Reading((f"the {asks} {rest} {be} {link} {SLOT}",), ("person",), "who")
    if parts := question.split(r"Z([nv]+)(B)(t)"):
        return Reading((f"the {parts[0]} shown {parts[1]} that of {SLOT}",), ("person",), "who")
    return None


def _whether(question: _Span) -> Reading | None:
    """Only questions on a definite thing: any picture answers "is this a stop sign?" with no."""
    auxiliary, rest = question.tokens[0], question[1:]
    if (
        "or" in rest.tokens
        or "not" in rest.tokens
        or "any" in rest.tokens
        or not rest.split(r"[dt][nv].+")
        or rest.tokens[0] in ("a", "an")
    ):
        return None
    if question.tags[0] == "B":
        parts = rest.split(r"([dt][nv]+(?:P[dt][nv]+)*)([egd].*)") or rest.split(r"([dt][nv]+)(P[^Pf]*)")
        at = len(parts[0]) if parts and rest[: len(parts[0])].head in vocabulary.DOMAINS else None
    else:
        at = _main_verb(rest)
    if at is None:
        return None
    return Reading((f"{SLOT}, {rest[:at]} {auxiliary} {NOT} {rest[at:]}",), (), "whether")


def _in_place(question: _Span) -> Reading | None:
    """The question is already in a statement's order: "this wine was bottled in what year"."""
    if parts := question.split(r"([dtnp].*[BseV].*)W([nv]*(?:f[nv]+)?)"):
        return Reading((f"{parts[0]} {_filler(parts[1])}",), parts[1].tokens, "what", parts[0].verb)
    if parts := question.split(r"(d[^BDWO]+)B"):
        return Reading((f"{question} {SLOT}",), parts[0].tokens, "what")
    if question.split(r"d?[nv]+(?:[fP][dt]?[nv]+)+") and question.head in vocabulary.NOUN_ATTRIBUTES:
        return Reading(
            (f"{'' if question.tags[0] == 'd' else 'the'} {question} is {SLOT}",), question.tokens, "what"
        )
    return None


_RULES: dict[str, Callable[[_Span], Reading | None]] = {
    "W": _what,
    "O": _what,
    "H": _how,
    "R": _where_or_when,
    "Z": _whose,
    **dict.fromkeys("BDM", _whether),
}
