"""The tables of vocabulary.toml, indexed by word."""

import tomllib
from collections import defaultdict
from collections.abc import Iterable
from importlib.resources import files

_TABLES = tomllib.loads(files(__package__).joinpath("vocabulary.toml").read_text(encoding="utf-8"))


def _index(pairs: Iterable[tuple[str, str]]) -> dict[str, frozenset[str]]:
    labels = defaultdict(set)
    for label, words in pairs:
        for word in words.split():
            labels[word.replace("_", " ")].add(label)
    return {word: frozenset(found) for word, found in labels.items()}


def _by_word(table: dict[str, str]) -> dict[str, str]:
    return {word: label for label, words in table.items() for word in words.split()}


_GROUPS = [(name, group) for name, domain in _TABLES["domains"].items() for group in domain["groups"]]
DOMAINS = _index(_GROUPS)
GROUPS = _index((group.split()[0], group) for _, group in _GROUPS)
BESIDE = {name: frozenset(domain.get("beside", "").split()) for name, domain in _TABLES["domains"].items()}
COMMON_DOMAINS = frozenset(name for name, domain in _TABLES["domains"].items() if domain.get("common"))

NOUN_ATTRIBUTES = _by_word(_TABLES["attributes"])
VERB_ATTRIBUTES = _by_word(_TABLES["verbs"])
IMPLIED_DOMAINS = {name: frozenset(domains.split()) for name, domains in _TABLES["implied"].items()}

IMPLIED_WHEN_UNNAMED = {
    name: frozenset(domains.split())
    for names, domains in _TABLES["implied_when_unnamed"].items()
    for name in names.split()
}

CLOSED_SETS = _index((name, values.replace("/", " ")) for name, values in _TABLES["closed"].items())
CLOSED_VALUES = {
    name: [value.split("/")[0].replace("_", " ") for value in values.split()]
    for name, values in _TABLES["closed"].items()
}
OVERLAPS = _index(
    (f"{name}:{family}", family.replace("/", " "))
    for name, values in (*_TABLES["closed"].items(), ("name", _TABLES["words"]["overlapping"]))
    for family in values.split()
)

COLORS = frozenset(word for word, sets in CLOSED_SETS.items() if "color" in sets)
VAGUE = frozenset(_TABLES["words"]["vague"].split()) | COLORS
COMMON_VERBS = frozenset(_TABLES["words"]["common_verbs"].split())
ACRONYMS = frozenset(_TABLES["words"]["acronyms"].split())
COUNTABLE = frozenset(_TABLES["words"]["countable"].split())
CAMEL_CASE = {word.lower(): word for word in _TABLES["words"]["camel_case"].split()}
MODERN = frozenset(_TABLES["words"]["modern"].split())
PROPER = frozenset(_TABLES["words"]["proper"].split()) | {
    word for word, sets in CLOSED_SETS.items() if sets & {"month", "weekday", "language", "country", "state"}
} - {"may", "march", "turkey", "us", "polish"}
