"""A question as tidy words, each with a one-letter tag.

Beyond the closed classes of `words`: n noun or modifier, v base verb, s verb in -s, e past form or
participle, g verb in -ing, "," comma, and q a quotation, which stays whole.
"""

import re
from collections.abc import Mapping

from xmc.builders.language import vocabulary, words

_TOKEN = re.compile(r"""["“][^"“”]+["”]|(?<!\w)'[^']+'(?!\w)|(?:\w\.){2,}|[^\s,?]+(?:,\d[^\s,?]*)*|,""")
_REPAIRS = [
    (re.compile(pattern, re.IGNORECASE), replacement)
    for pattern, replacement in [
        (r"[´`’]", "'"),
        (r"\s*[?.!:]+\s*$", ""),
        (
            r"\b(what|who|where|when)(?:'s| s|s)\b(?= (?:the|this|that|a|an|on|in|his|her|it|\w+(?:ed|en|ing))\b)",
            r"\1 is",
        ),
        (r"\b(what|who|where)'s\b", r"\1 is"),
        (r"^whats\b", "what"),
        (r"^(what|which) (?:i|id|us|os|si|in|it|if)\b(?= (?:the|this|in|on|written)\b)", r"\1 is"),
        (r"^(?:wat|hat|wha|wht|whta|waht|whay|that) (?=is|does|brand|number|kind)", "what "),
        (r"^how man\b", "how many"),
        (r"\b(the|is|of|on|in) \1\b", r"\1"),
        (r"\b(?:teh|hte|th|te|tge|thr)\b(?= [a-z])", "the"),
        (r"\b(?:pn|om)(?= th(?:e|is)\b)", "on"),
        (r"\b(?:fo|od|og|pf)(?= th(?:e|is)\b)", "of"),
        (r"\bt shirt", "t-shirt"),
        (
            r"^(?:please )?(?:can|could) you (?:please )?(?:tell(?: me)?|name|read|give me) (?=the )",
            "what is ",
        ),
        (r"^(?:please )?(?:name|select|identify|find|give|state|list|tell me) (?=the |a |one )", "what is "),
        (r"^(what|which)(?: one)? of (?:these|the following) (?=is|are|was|has)", r"\1 "),
        (r",? please$", ""),
        (r"\b(?:can|do) (?:you|we|i) (?:see|read)\b(?! [a-z]+ing)", "can be seen"),
    ]
]
_OWNERS = re.compile(
    r"(?:m[ae]n|wom[ae]n|person|guy|boy|girl|kid|player|pitcher|batter|umpire|runner|author|team|book)s"
)
_ATTACHED_BEFORE_NOUN = "dfP"


def tidy(question: str, printed: Mapping[str, str]) -> list[str]:
    """Words without the usual slips. `printed` gives the casing of words that the picture shows."""
    for pattern, replacement in _REPAIRS:
        question = pattern.sub(replacement, question.strip())
    if question.isupper():
        question = question.lower()
    tokens = _TOKEN.findall(question)
    if tokens and (tokens[0].lower() in words.FUNCTION_TAGS or words.is_word(tokens[0].lower())):
        tokens[0] = tokens[0].lower()
    if not all(token == token.lower() for token in tokens):
        return tokens  # whoever types capitals has spelt the names, too
    tokens = [
        part
        for token in tokens
        for part in ([token] if token in printed or token[0] in "\"'“" else words.respell(token).split())
    ]
    return [
        _dress(token, following, printed) for token, following in zip(tokens, [*tokens[1:], ""], strict=False)
    ]


def _dress(word: str, following: str, printed: Mapping[str, str]) -> str:
    if _OWNERS.fullmatch(word) and (
        following in vocabulary.DOMAINS or following in vocabulary.NOUN_ATTRIBUTES
    ):
        return f"{word[:-1]}'s"
    stem = word.removesuffix("'s")
    if word in vocabulary.ACRONYMS and word != "us" or word == "i":
        return word.upper()
    if stem in vocabulary.PROPER or (stem.isalpha() and not words.is_word(stem)):
        return (printed.get(stem) or stem.capitalize()) + word[len(stem) :]
    return word


def tag(tokens: list[str]) -> str:
    tags = ""
    for at, token in enumerate(tokens):
        following = tokens[at + 1].lower() if at + 1 < len(tokens) else ""
        owned = at > 0 and tokens[at - 1].endswith(("'s", "s'"))
        tags += _tag(token, "d" if owned else tags[-1:], following, tags)
    return tags


def _tag(word: str, previous: str, following: str, so_far: str) -> str:
    if word == ",":
        return ","
    if word[0] in "\"“'":
        return "q"
    after_determiner = previous == "d"
    next_tag = words.FUNCTION_TAGS.get(following, "n" if following else "")
    if word in words.FUNCTION_TAGS or word == "I":
        found = words.FUNCTION_TAGS[word.lower()]
        if word == "can" and (
            after_determiner or next_tag not in tuple("bpdt") or re.search("[BDM]", so_far)
        ):
            return "n"
        if found == "D" and re.search("[DM]", so_far):
            return "v"
        if found == "V" and re.search("[DM]", so_far):
            return "v"
        return "n" if after_determiner and found == "P" else found
    lemma = words.verb_lemma(word) if word.islower() else ""
    if (
        not lemma
        or word in vocabulary.VAGUE
        and word != "point"
        and word != "end"
        or after_determiner
        or previous == "f"
    ):
        return "n"
    if word == lemma:
        return "v" if previous != "P" or lemma in vocabulary.COMMON_VERBS else "n"
    if word.endswith("ing"):
        return "n" if word in vocabulary.DOMAINS or previous in ("P", "W") else "g"
    if word.endswith("s"):
        takes_object = next_tag in ("d", "t", "p")
        is_verb = not words.can_be(word, "NOUN") or takes_object or previous == "O"
        usual = lemma in vocabulary.COMMON_VERBS and previous == "n" and next_tag not in tuple("BDMVf")
        return "s" if (is_verb or usual and not re.search("[BDM]", so_far)) and previous != "P" else "n"
    return "n" if previous == "P" else "e"


def singular_phrase(phrase: str) -> str:
    return " ".join(map(words.singular, phrase.split()))
