"""What kind of value an answer is. A wrong value has the same kind, and the kind sets the conflict type."""

import re
from typing import NamedTuple

from xmc.builders.language import vocabulary, words
from xmc.builders.language.clauses import Reading
from xmc.builders.subjects import Subject
from xmc.matching import normalize, parse_number

MONTH = re.compile(
    r"\b(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b",
    re.IGNORECASE,
)
YEAR = re.compile(r"(?<![\d.,])(?:1[5-9]|20)\d\d(?![\d])|(?<=\d\.)(?:19|20)\d\d$")
CLOCK_TIME = re.compile(r"([01]?\d|2[0-4])(?:[:.]([0-5]\d)(?::[0-5]\d)?)? ?([ap]\.?m\.?)?", re.IGNORECASE)
_NUMERIC_DATE = re.compile(r"\d{1,4}([./-])\d{1,2}\1\d{1,4}")
_WEBSITE = re.compile(r"(?:https?://)?(?:[\w-]+\.)+[a-z]{2,4}(?:/\S*)?", re.IGNORECASE)
_QUANTITY = re.compile(r"[^\w\s]{0,2} ?\d[\d,.]*(?: ?[^\d\s]{1,12}){0,2}")

TEMPORAL = frozenset({"year", "time", "date", "month", "weekday"})
QUANTITIES = frozenset({"number", "price", "percent", "measure", "quantity"})
NAMES = frozenset(
    [
        "author",
        "person",
        "brand",
        "company",
        "airline",
        "team",
        "school",
        "business",
        "title",
        "software",
        "event",
        "website",
        "city",
        "state",
        "country",
        "place",
        "street",
        "name",
        "band",
        "landmark",
    ]
)
SCENE_TEXT = frozenset({"text", "word", "letter", "key", "code"})
_CLOSED_BY_ATTRIBUTE = {
    "color": ("color",),
    "language": ("language",),
    "direction": ("direction", "compass"),
    "date": ("month", "weekday"),
    "product": ("drink", "beer", "wine"),
    "brand": ("drink",),
    "contents": ("drink", "beer", "wine"),
    "animal": ("animal",),
    "numeral": ("numeral",),
    **{name: (name,) for name in ("sport", "metal", "currency", "music", "flavor")},
    **dict.fromkeys(("country", "state", "place"), ("country", "state")),
}
_ON_A_SURFACE = {
    "on",
    "at",
    "under",
    "above",
    "below",
    "see",
    "engrave",
    "stamp",
    "type",
    "inscribe",
    "paint",
    "label",
}
_OBJECTS = {
    **dict.fromkeys(("in", "inside", "contain", "hold", "drink", "serve"), "contents"),
    **dict.fromkeys(("advertise", "promote", "sponsor"), "company"),
    **dict.fromkeys(("about", "discuss", "cover", "teach"), "topic"),
    **dict.fromkeys(("sell", "offer"), "goods"),
    "write": "title",
    **dict.fromkeys(("of", "eat", "buy", "purchase"), "goods"),
    **dict.fromkeys(("mean", "stand", "warn", "indicate", "ask"), "text"),
}
_NAME_OF = {"sport": "person", "person": "person", "print": "title", "media": "title", "building": "business"}
_BRANDED = frozenset({"drink", "food", "container", "timepiece", "electronics", "appliance", "vehicle"})


class Kind(NamedTuple):
    attribute: str  # what the question asks for
    name: str  # what the value is: the attribute, a closed set, or a format such as "year" or "code"

    @property
    def conflict_type(self) -> str:
        if self.name in TEMPORAL:
            return "temporal"
        return "entity" if self.name in NAMES or self.name == "organism" else "factual"

    @property
    def family(self) -> str:
        """Kinds that are alike enough for a near miss."""
        if self.name in QUANTITIES or self.name in TEMPORAL or self.name == "code":
            return "figure"
        return "words"


def attribute_of(reading: Reading, subject: Subject) -> str:
    if reading.wh in ("where", "when", "whether", "how many", "how"):
        return {"where": "place", "when": "date", "whether": "whether"}.get(reading.wh, "quantity")
    if reading.wh == "how much":
        return "price" if reading.verb == "cost" or "price" in reading.clauses[0] else "quantity"
    if reading.verb == "do":
        return "instruction"
    head, rest = _head(reading.asks)
    attribute = vocabulary.NOUN_ATTRIBUTES.get(head, "")
    if attribute not in QUANTITIES and reading.asks[-1:] == ("number",):
        return "number"  # "the man on the left's jersey number"
    if head == "alcohol" and not {"percent", "percentage", "content", "volume"}.isdisjoint(reading.asks):
        return "percent"
    by_verb = vocabulary.VERB_ATTRIBUTES.get(reading.verb, "")
    if reading.wh == "who":
        if attribute in ("author", "brand", "company", "team"):
            return attribute
        return (
            "team"
            if reading.verb == "play"
            else by_verb
            if by_verb not in ("", "text") and not head
            else "person"
        )
    if attribute == "name":
        owner, _ = _head(rest) if rest[:1] == ("of",) else _head(reading.asks[: -len(rest) - 1])
        return _name_of(owner, "first" in reading.asks or "last" in reading.asks)
    if attribute == "type" and rest[:1] == ("of",):
        general = vocabulary.NOUN_ATTRIBUTES.get(_head(rest)[0], "")
        if general in vocabulary.CLOSED_VALUES or general in ("food", "key", "event", "software", "airline"):
            return general
        return "product" if vocabulary.DOMAINS.get(_head(rest)[0], set()) & _BRANDED else attribute
    if attribute == "company" and by_verb == "brand":
        return "brand"
    if attribute == "letter" and any(words.singular(word) == "word" for word in reading.asks[:2]):
        return "word"
    if attribute:
        return attribute
    if head:
        return "brand" if vocabulary.DOMAINS.get(head, set()) & _BRANDED and head != "food" else head
    if by_verb == "text" or reading.verb in _ON_A_SURFACE or " is written" in reading.clauses[0]:
        return "text"
    if reading.verb in ("call", "name", "title"):
        return _name_of(min(subject.nouns & vocabulary.DOMAINS.keys(), default=""), False)
    return _OBJECTS.get(reading.verb, f"to {reading.verb}")


def _head(phrase: tuple[str, ...]) -> tuple[str, tuple[str, ...]]:
    """The head noun of a phrase, and the words after it."""
    start = next(
        (at for at, word in enumerate(phrase) if words.FUNCTION_TAGS.get(word) not in tuple("dtf")),
        len(phrase),
    )
    end = start
    while end < len(phrase) and (end == start or not _ends_phrase(phrase[end])):
        end += 1
    nouns = [words.singular(word.lower()) for word in phrase[start:end]]
    # In "brand name" and "license plate number", the attribute before the last noun says more.
    if (
        len(nouns) > 1
        and nouns[-1] == "name"
        and nouns[-2] in vocabulary.NOUN_ATTRIBUTES
        and "'" not in phrase[end - 2]
    ):
        return nouns[-2], phrase[end:]
    return (nouns[-1] if nouns else ""), phrase[end:]


def _ends_phrase(word: str) -> bool:
    participle = words.verb_lemma(word) not in ("", word) and not words.can_be(word, "NOUN")
    return (
        (word in words.FUNCTION_TAGS and word != "can")
        or participle
        or word in ("visible", "next", "closest")
    )


def _name_of(owner: str, personal: bool) -> str:
    attribute = vocabulary.NOUN_ATTRIBUTES.get(owner, "")
    if personal:
        return "person" if attribute != "title" else "name"
    if attribute in NAMES:
        return attribute
    domains = vocabulary.DOMAINS.get(owner, frozenset())
    if domains & _BRANDED - {"vehicle"}:
        return "brand"
    return next(
        (_NAME_OF[domain] for domain in sorted(domains) if domain in _NAME_OF and domain != "sport"), "name"
    )


def kind_of(attribute: str, value: str) -> Kind | None:
    """None if the value is not what the question asks for, such as a word where a year was wanted."""
    plain = normalize(value)
    if attribute == "whether" or plain in ("yes", "no"):
        return Kind(attribute, "whether") if attribute == "whether" and plain in ("yes", "no") else None
    for closed in _CLOSED_BY_ATTRIBUTE.get(attribute, ()):
        if closed in vocabulary.CLOSED_SETS.get(plain, ()):
            return Kind(attribute, closed)
    has_digit = any(character.isdigit() for character in value)
    if attribute in ("year", "date", "time"):
        return _temporal(attribute, value) if has_digit else None
    if _WEBSITE.fullmatch(value) and not value[0].isdigit():
        return Kind(attribute, "website")
    is_quantity = _QUANTITY.fullmatch(value) and parse_number(value) is not None
    if attribute in QUANTITIES:
        if is_quantity or (not has_digit and parse_number(value) is not None):
            return Kind(attribute, attribute)
        return (
            Kind(attribute, "code")
            if has_digit
            else Kind(attribute, "text")
            if attribute == "number"
            else None
        )
    if has_digit and not re.search(r"[^\W\d]{3}", value) and attribute not in NAMES:
        return Kind(attribute, "quantity" if is_quantity else "code")
    if is_quantity and attribute not in NAMES:
        return Kind(attribute, "quantity")
    if attribute in ("color", "language", "direction") or not re.search(r"[^\W\d_]", value):
        return None
    if attribute in NAMES - {"title"} and (len(plain) < 2 or plain in words.FUNCTION_TAGS):
        return None
    if attribute == "instruction":
        return Kind(attribute, attribute) if words.verb_lemma(plain.split()[0]) == plain.split()[0] else None
    if attribute in ("product", "contents") and _is_brand(plain):
        return Kind(attribute, "brand")  # "what kind of phone is this?" "nokia"
    if attribute in ("type", "product", "contents") and plain in vocabulary.VAGUE:
        return None
    if attribute in vocabulary.CLOSED_VALUES and attribute not in ("country", "state"):
        return Kind(attribute, f"other {attribute}")
    if attribute == "website":
        return Kind(attribute, "software")  # a site's name, not its address
    if attribute in ("country", "state", "place"):
        return (
            None
            if _is_position(plain)
            else Kind(attribute, "place" if all(map(words.is_word, plain.split())) else "city")
        )
    unlisted = attribute not in vocabulary.NOUN_ATTRIBUTES.values() and words.can_be(attribute, "NOUN")
    if (
        unlisted
        and attribute not in _OBJECTS.values()
        and (_is_brand(plain) or attribute in plain.split()[1:])
    ):
        return Kind(attribute, "name")  # "what gym is this?" "gold's gym"
    return Kind(attribute, attribute)


def _is_brand(value: str) -> bool:
    return any(
        word in vocabulary.OVERLAPS and word not in vocabulary.CLOSED_SETS or not words.is_word(word)
        for word in value.split()
    )


def _is_position(value: str) -> bool:
    return any(
        word in vocabulary.VAGUE and word != "new" or word in words.FUNCTION_TAGS for word in value.split()
    )


def _temporal(attribute: str, value: str) -> Kind | None:
    if YEAR.fullmatch(value):
        return Kind(attribute, "year") if attribute != "time" else None
    clock = CLOCK_TIME.fullmatch(value)
    if clock and (attribute == "time" or clock[3] or ":" in value):
        return Kind(attribute, "time")
    if YEAR.search(value) or MONTH.search(value) or _NUMERIC_DATE.fullmatch(value):
        return Kind(attribute, "date")
    return (
        Kind(attribute, "date")
        if attribute == "date" and re.fullmatch(r"\d\d?(?:st|nd|rd|th|/\d\d?)?", value)
        else None
    )


def is_moment(value: str) -> bool:
    """Whether a value is a year or one or more months, whatever was asked."""
    return bool(YEAR.fullmatch(value) or re.fullmatch(r"_(?:,? (?:and )?_)*", MONTH.sub("_", value)))


def preposition(kind: str, value: str) -> str:
    if kind == "time":
        return "at"
    return "on" if kind == "weekday" or re.search(r"(?<!\d)\d\d?(?!\d)", value) else "in"
