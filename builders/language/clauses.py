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
_LEAVE_A_GAP = {"called", "named", "titled", "labeled", "labelled", "priced", "rated", "numbered"}
_INTRANSITIVE = {
    "point",
    "belong",
    "refer",
    "go",
    "lead",
    "come",
    "work",
    "stand",
    "talk",
    "look",
    "sit",
    "lie",
    "run",
    "walk",
}
_SHOWING = {"say", "read", "show", "display", "have", "indicate", "tell", "list", "mention", "state"}
_MOMENTS = {"year", "date", "time"}
# These read well on their own after a verb: "plays for the Mets". Others need their noun.
_SELF_EVIDENT = _MOMENTS | {
    "number",
    "team",
    "country",
    "state",
    "city",
    "word",
    "letter",
    "company",
    "airline",
    "school",
    "website",
}
_PROPERTIES = _MOMENTS | {
    "brand",
    "type",
    "model",
    "flavor",
    "measure",
    "price",
    "team",
    "language",
    "percent",
    "color",
}
_DEGREES = {"big": "size", "large": "size", "heavy": "weight", "fast": "speed", "far": "distance"}
_NOUN_PHRASE = "(?:[tp]|[dt]*[nvqs]+(?:[Pfc]+[dt]?[nvqs]+)*?)"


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

    def fits(self, pattern: str) -> bool:
        return re.fullmatch(pattern, self.tags) is not None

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
    def attribute(self) -> str:
        return vocabulary.NOUN_ATTRIBUTES.get(self.head, "")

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
        r".([nvqc]*(?:f[dt]?[nvqcg]*?)*(?:(?<=[nv])P[dt]?[nvf]+)*?)((?:a?[BDMVse]|(?<=[nv])v[dtP]).*|)"
    )
    if not parts or parts[0].fits(".*[fdt]"):
        return None
    asks, rest = parts
    if not rest:
        return Reading((f"the {asks} is {SLOT}",), asks.tokens, wh) if asks.attribute else None
    if rest.tags[0] == "B":
        return _with_be(wh, asks, rest.tokens[0], rest[1:])
    if rest.fits("[DM][dtpnvq].*"):
        return _with_auxiliary(wh, asks, rest.tokens[0], rest[1:])
    return _as_subject(wh, asks, rest)


def _be(phrase: _Span, past: bool = False) -> str:
    match = re.match(r"[dt]*[nvs]+", phrase.tags)
    noun = phrase.tokens[match.end() - 1] if match else ""
    plural = noun.islower() and "'" not in noun and words.singular(noun) != noun
    return ("were" if plural else "was") if past else ("are" if plural else "is")


def _as_subject(wh: str, asks: _Span, rest: _Span) -> Reading | None:
    """The answer does the verb: "who wrote this book", "what word can be seen here"."""
    if rest.fits("D.*|[^tWpO]*[BD].*|v.*"):
        return None
    if asks:
        return Reading((f"the {asks} that {rest} {_be(asks)} {SLOT}",), asks.tokens, wh, rest.verb)
    clauses = [f"{SLOT} {rest}"]
    if wh == "who" and (parts := rest.split(r"([es])([dt]n*[nv]|t)")) and _be(parts[1]) == "is":
        verb, thing = parts
        if thing.last not in ("these", "those"):
            clauses.append(
                f"{thing} {'was' if verb.tags == 'e' else 'is'} {words.inflect(verb.verb, 'VBN')} by {SLOT}"
            )
    return Reading(tuple(clauses), (), wh, rest.verb)


def _with_be(wh: str, asks: _Span, be: str, rest: _Span) -> Reading | None:
    # A second verb needs a clause of its own: "the stick that he is using", "the stick the player is using".
    if not rest or (
        re.search("[BD]", rest.tags) and not re.search("(?:[tWOZpR].*|[nv]d[nv]+)[BD]", rest.tags)
    ):
        return None
    adjective = words.is_adjective(rest.tokens[0]) and rest.fits("[nv](?:[Pa].*)?")
    if adjective or rest.fits("[egPbx].*|a+(?:[egP].*)?"):
        return _with_predicate(wh, asks, be, rest[rest.tags[0] == "x" :], adjective)
    if gap := _gap_after_be(asks, be, rest):
        return Reading((gap,), asks.tokens, wh, rest.verb or rest.last)
    if rest.fits(".*[dfW]"):
        return None
    if asks:
        return _equation(wh, asks, be, rest)
    if rest.fits("[tp]a?|[tp]P.*"):  # "what is this", "what is that in the bottle"
        return _with_predicate(wh, asks, be, rest[1:], False) if "P" in rest.tags else None
    if rest.tags[0] in "nv" and rest.tokens[0].islower() and rest.attribute:
        rest = _Span(("the", *rest.tokens), "d" + rest.tags)
    if rest.attribute and "c" not in rest.tags and not rest.tokens[0][0].isupper() and "'" not in str(rest):
        be = _be(rest, be in ("was", "were"))
    clauses = [f"{rest} {be} {SLOT}"]
    if be in ("is", "was") and rest.tokens[0] == "the" and len(rest) < 8:
        clauses.append(f"{SLOT} {be} {rest}")
    return Reading(tuple(clauses), rest.tokens, wh)


def _with_predicate(wh: str, asks: _Span, be: str, rest: _Span, adjective: bool) -> Reading | None:
    """ "what number is on the jersey", "what is written here", "which fossil is older"."""
    if rest.tags[-1:] == "P":
        return None
    verb = rest.verb or "".join(rest.tokens[:1])
    if not asks:
        return Reading((f"{SLOT} {be} {rest}",), (), wh, verb) if rest and be in ("is", "was") else None
    past = be in ("was", "were")
    link = f"that {be}" if (adjective and len(rest) == 1) or (past and rest.tags[:1] == "e") else ""
    clauses = [f"the {asks} {link} {rest} {_be(asks, past)} {SLOT}"]
    if asks.last in ("word", "letter", "number", "name", "year", "date") and len(asks) == 1 and rest:
        clauses.append(f"the {asks} {SLOT} {be} {rest}")
    return Reading(tuple(clauses), asks.tokens, wh, verb)


def _gap_after_be(asks: _Span, be: str, rest: _Span) -> str | None:
    """The answer follows a verb or a preposition: "what is this book about", "what year was it made"."""
    if not asks and rest.attribute and rest.head not in vocabulary.DOMAINS:
        return None
    if rest.last == "worth":
        return f"{rest[:-1]} {be} worth {SLOT}"
    parts = rest.split(f"({_NOUN_PHRASE})(a?b?[eg].*|P|f|d[nv]+[Pf]|(?<=p)nf)") or rest.split(
        f"({_NOUN_PHRASE}g.*?)(P)"
    )
    if not parts or re.search("[BD]", rest.tags):
        return None
    subject, tail = parts
    direct = None
    if tail.tags[-1] in "Pf" or tail.last in _LEAVE_A_GAP:
        direct = f"{subject} {be} {tail} {_filler(asks)}"
    elif tail.tokens[0] in _NEED_NO_OBJECT or tail.tags[0] == "b":
        return None
    elif asks.attribute in _MOMENTS and tail.fits("a?e.*"):
        return f"{subject} {be} {tail} {WHEN} {SLOT}"
    elif tail.verb not in _INTRANSITIVE and (parts := tail.split(r"(a?g)(P.*|a?)")):
        if not asks and parts[1] and tail.verb not in vocabulary.COMMON_VERBS:
            return None  # "what is the book lying on the table"
        direct = f"{subject} {be} {parts[0]} {_filler(asks)} {parts[1]}"
    return direct and (
        direct if _needs_no_noun(asks) else f"the {asks} that {subject} {be} {tail} {_be(asks)} {SLOT}"
    )


def _equation(wh: str, asks: _Span, be: str, rest: _Span) -> Reading | None:
    """ "what brand is this beer", "what kind of beer is this", "what movie is this"."""
    copula = _be(asks, be in ("was", "were"))
    kind_of = asks.split(r"([nv]+)f([nv]+)")
    if parts := rest.split(r"([tp])(a?|[Pe].*)"):
        pointer, where = parts
        if pointer.last in ("he", "she"):
            clauses = [f"{'his' if pointer.last == 'he' else 'her'} {asks} {where} is {SLOT}"]
        elif kind_of and pointer.tags == "t" and be == _be(kind_of[1]) and asks.attribute != "type":
            clauses = [f"the {kind_of[0]} of {pointer} {kind_of[1]} {where} {copula} {SLOT}"]
        else:
            places = [str(where)] if where else ["shown"] if asks.attribute in _MOMENTS else ["shown", "here"]
            clauses = [f"the {asks} {place} {copula} {SLOT}" for place in places]
    elif rest.fits("p.*|t[td].*"):
        return None
    elif rest.head == asks.head and rest.attribute:  # "what time is the time on the phone"
        clauses = [f"{rest} {be} {SLOT}"]
    elif asks.last == "number" and len(asks) == 1:
        clauses = [f"{rest} {be} number {SLOT}", f"the number of {rest} is {SLOT}"]
    elif asks.attribute in _PROPERTIES | {"number"} and not kind_of:
        clauses = [f"the {asks} of {rest} {copula} {SLOT}"]
    elif kind_of and asks.attribute == "brand":
        clauses = [f"the {kind_of[0]} of {rest} {copula} {SLOT}"]
    else:
        clauses = [f"{rest} {be} {SLOT}"]
    return Reading(tuple(clauses), asks.tokens, wh)


def _needs_no_noun(asks: _Span) -> bool:
    return not asks or (len(asks) < 3 and (asks.attribute in _SELF_EVIDENT or asks.last in _KEEP_THEIR_NOUN))


def _filler(asks: _Span) -> str:
    return f"{asks.last} {SLOT}" if asks.last in _KEEP_THEIR_NOUN else SLOT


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
    if tail.fits(".*[PfB]|[pd][nv]*Bg") or tail.last in ("up", "out", "off"):  # "point to", "say it is"
        return f"{start} {tail} {filler}"
    if "to" in tail.tokens and (parts := tail.split(r"([pdtnv]*P[vb])(P[dt].*|)")):  # "want you to make"
        return f"{start} {parts[0]} {filler} {parts[1]}" if parts[0].last != "do" else None
    if tail.fits("PP?[dtnpvq].*|a?|g.*|eP.*|B.*|R.+") and verb not in _INTRANSITIVE:
        return f"{start} {filler} {tail}"
    return (
        f"{start} {tail} {filler}" if verb in ("tell", "give", "call", "teach") and tail.tags == "p" else None
    )


def _with_auxiliary(wh: str, asks: _Span, auxiliary: str, clause: _Span) -> Reading | None:
    if "do" in clause.tokens:
        return _instruction(auxiliary, clause) if not asks else None
    if not (declared := _declare(auxiliary, clause)):
        return None
    start, verb, tail = declared
    filled: str | None
    if asks.attribute in _MOMENTS and verb not in _SHOWING and tail.tags[-1:] != "P":
        filled = f"{start} {tail} {WHEN} {SLOT}"
    elif _needs_no_noun(asks):
        filled = _fill_gap(start, verb, tail, _filler(asks))
    else:
        filled = f"the {asks} that {start} {tail} {_be(asks)} {SLOT}"
    return Reading((filled,), asks.tokens, wh, verb) if filled else None


def _instruction(auxiliary: str, clause: _Span) -> Reading | None:
    """ "what should you do", "what does the sign say to do": the answer replaces the verb."""
    at = clause.tokens.index("do")
    before, after = clause[:at], clause[at + 1 :]
    if before.tags == "p" and not auxiliary.startswith("d"):
        start = f"{before} {auxiliary}"
    elif before.last == "to" and (declared := _declare(auxiliary, before)):
        start = f"{declared[0]} {declared[2]}"
    else:
        return None
    return Reading((f"{start} {SLOT} {after}",), (), "what", "do")


def _how(question: _Span) -> Reading | None:
    degree = question.tokens[1]
    parts = question.split(
        r"H.(e?[nvsqcgf]*?(?:f[dt][nv]+)?(?:P[dt]?[nv]+)*?)([BDMV].*|(?<=[nv])(?:e|v[dtP]).*|)"
    )
    if parts and (
        match := re.match("H.[nvsqcgfe]+(?=[BD])", question.tags)
    ):  # an auxiliary is the surest boundary
        parts = [question[2 : match.end()], question[match.end() :]]
    if not parts:
        return None
    asks, rest = parts
    counts = degree in ("many", "much")
    clause = _how_many(degree, asks, rest) if counts and asks else None if asks else _how_much(degree, rest)
    verb = "cost" if "cost" in rest.tokens else rest.verb
    return Reading((clause,), asks.tokens, f"how {degree}" if counts else "how", verb) if clause else None


def _how_many(degree: str, asks: _Span, rest: _Span) -> str | None:
    counted = f"the {'number' if degree == 'many' else 'amount'} {'' if asks.tags[0] == 'f' else 'of'} {asks}"
    be = "was" if rest.tokens[:1] in (("was",), ("were",), ("did",), ("had",)) or rest.fits("e.*") else "is"
    if rest.fits("[DM][dtpnq].*"):
        if not (declared := _declare(rest.tokens[0], rest[1:])):
            return None
        start, verb, tail = declared
        direct = degree == "many" and len(asks) < 3 and _fill_gap(start, verb, tail, f"{SLOT} {asks}")
        return direct or f"{counted} that {start} {tail} {be} {SLOT}"
    if parts := rest.split(r"B?x?((?<=[Bx])[Pa].*|)"):
        return f"{counted} {parts[0]} {be} {SLOT}"
    if rest.fits("B[dtp].*") or rest.tokens[1:2] == ("one",):
        amount, subject = f"{SLOT} {asks}", rest[1:]
        gap = _gap_after_be(asks[:0], rest.tokens[0], subject)
        return (
            gap.replace(SLOT, amount)
            if gap
            else f"{subject} {rest.tokens[0]} {amount}"
            if subject.fits(_NOUN_PHRASE)
            else None
        )
    return f"{counted} that {rest} {be} {SLOT}"


def _how_much(degree: str, rest: _Span) -> str | None:
    if rest.fits("[DM].+") and (declared := _declare(rest.tokens[0], rest[1:])):
        start, verb, tail = declared
        return _fill_gap(start, verb, tail, SLOT) if degree in ("much", "many", "long", "far") else None
    if not rest.fits("B[dtpnvq].*"):
        return None
    be, subject = rest.tokens[0], rest[1:]
    if gap := _gap_after_be(rest[:0], be, subject):
        return gap if degree == "much" else None
    if not subject.fits(_NOUN_PHRASE) or subject.tags == "p":
        return None
    if degree in ("long", "tall", "wide", "high", "deep", "old"):
        return f"{subject} {be} {SLOT} {degree}"
    noun = "price" if degree == "much" else _DEGREES.get(degree)
    return (
        f"{subject} {be} {SLOT}"
        if subject.attribute == "price"
        else noun and f"the {noun} of {subject} is {SLOT}"
    )


def _where_or_when(question: _Span) -> Reading | None:
    wh = question.tokens[0]
    link = WHEN if wh == "when" else "in"
    if parts := question.split(r"R(B)([dtpnvq][^egBD]*?)(a?b?[eg].*|P|)"):
        be, subject, tail = parts
        start, verb = f"{subject} {be}", tail.verb
    elif (parts := question.split(r"R([DM])(.+)")) and (declared := _declare(parts[0].last, parts[1])):
        start, verb, tail = declared
    else:
        return None
    if verb in _SHOWING:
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
    if parts := question.split(r"Z([nv]+)(B)([tp])"):
        return Reading((f"the {parts[0]} shown {parts[1]} that of {SLOT}",), ("person",), "who")
    return None


def _whether(question: _Span) -> Reading | None:
    """Only questions on a definite thing: any picture answers "is this a stop sign?" with no."""
    auxiliary, rest = question.tokens[0], question[1:]
    if (
        "or" in rest.tokens
        or "not" in rest.tokens
        or "any" in rest.tokens
        or not rest.fits(r"[dt][nv].+")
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
    verb = (
        rest.tokens[at] if question.tags[0] == "B" else words.verb_lemma(rest.tokens[at]) or rest.tokens[at]
    )
    return Reading((f"{SLOT}, {rest[:at]} {auxiliary} {NOT} {verb} {rest[at + 1 :]}",), (), "whether")


def _in_place(question: _Span) -> Reading | None:
    """The question is already in a statement's order: "this wine was bottled in what year"."""
    if parts := question.split(r"([dtnp].*[BseV].*)W([nv]*(?:f[nv]+)?)"):
        return Reading((f"{parts[0]} {_filler(parts[1])}",), parts[1].tokens, "what", parts[0].verb)
    if parts := question.split(r"(d[^BDWO]+)B"):
        return Reading((f"{question} {SLOT}",), parts[0].tokens, "what")
    if question.fits(r"d?[nv]+(?:[fP][dt]?[nv]+)+") and question.attribute:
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
