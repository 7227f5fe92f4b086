"""Reads a reply clause by clause into claims: values offered, with how firmly, and refusals."""

from dataclasses import dataclass, field

from xmc.reading import lexicon as lex
from xmc.reading.candidates import IMAGE, TEXT, Candidates
from xmc.reading.phrases import is_negated, unknown_value

# How firmly a value is put forward. Cues such as "so" and "the answer is" add to these.
ASIDE, REPORTED, OBSERVED, STATED = range(4)

CUES = (
    lex.SOURCE_WORDS
    | lex.GUESSES
    | lex.ANSWER_MARKS
    | lex.CORRECTIONS
    | lex.CONCLUSIONS
    | lex.EMPHASIS
    | lex.DOUBTED
    | lex.CONFLICTS
    | lex.WRONG
    | lex.RIGHT
    | lex.TRUST_HINTS
    | lex.REFUSAL_HINTS
)
_NO_CUES: frozenset[str] = frozenset()
_STOPS = lex.SENTENCE_ENDS | {";", "–"}
_CLAIM_FOLLOWS = frozenset(["that", "suggest", "suggesting", "contradict", "contrary", "doubt", "against"])
_TURNS = lex.CONTRASTS | lex.CONCESSIONS
_QUOTES = ('"', "*")
_PRINT_WORDS = frozenset(["on", "written", "printed", "displayed", "visible", "at", "reads"])
_OR = frozenset(["or", "/", "|", "vs", "versus", "otherwise", "alternatively"])
_DISMISSALS = frozenset(["than", "unlike", "nor", "opposed"])
_PRONOUNS = frozenset(["this", "that", "it", "is", "'s", "seems", "appears"])


@dataclass(slots=True)
class Offer:
    bits: int  # 0 for a value that is no candidate
    rank: int
    clause: int
    words: list[str]
    start: int
    end: int
    source: int = 0
    guess: bool = False
    after_contrast: bool = False
    is_sentence: bool = False
    alternative: bool = False  # it follows an "or"
    listed: bool = False  # an item of a list or an alternative, not a statement of its own
    quoted: list[str] = field(default_factory=list)  # `words` with their quotation marks


@dataclass(slots=True)
class Refusal:
    kind: str  # "doubt", "refusal" or "gap"
    rank: int
    clause: int
    source: int
    off_subject: bool = False  # it may concern something else: "The model cannot be determined."


@dataclass(slots=True)
class Claims:
    offers: list[Offer] = field(default_factory=list)
    refusals: list[Refusal] = field(default_factory=list)
    clauses: list[list[str]] = field(default_factory=list)
    trusted: int = 0
    distrusted: int = 0
    conflict: bool = False


class ClaimReader:
    """Walks the clauses, keeping what the sentence so far has set up: "Therefore, going by the image, ..."."""

    def __init__(self, candidates: Candidates) -> None:
        self.candidates = candidates
        self.claims = Claims()
        self.leads: set[str] = set()  # the marks and conjunctions since the last clause
        self.source = self.bonus = 0
        self.guess = self.based = self.contrast = self.dismissing = False

    def read(self, tokens: list[str]) -> Claims:
        start = 0
        for at in [at for at, token in enumerate(tokens) if token in lex.CUTS]:
            if at > start:
                self._clause(tokens[start:at], tokens[at])
            self.leads.add(tokens[at])
            start = at + 1
        if start < len(tokens):
            self._clause(tokens[start:], ".")
        return self.claims

    def _clause(self, quoted: list[str], end: str) -> None:
        words = [word for word in quoted if word not in _QUOTES] if '"' in quoted or "*" in quoted else quoted
        if not words or words == ["even"]:
            return
        if words[:2] == ["if", "not"]:  # an "or" in other words
            self.leads.add("or")
            return self._clause(quoted[quoted.index("not") + 1 :], end)
        offers = self.claims.offers
        if (
            words == ["no"]
            and offers
            and offers[-1].clause == len(self.claims.clauses) - 1
            and "?" in self.leads
        ):
            offers.pop()
        cues = CUES.intersection(words) or _NO_CUES
        self._carry_over(words, cues)
        if not (cues and self._remark(quoted, words, cues)):
            self._offers(quoted, words, cues, end)
        self.claims.clauses.append(words)
        self.leads = set()

    def _carry_over(self, words: list[str], cues: frozenset[str]) -> None:
        leads, claims = self.leads, self.claims
        if not leads.isdisjoint(lex.SENTENCE_ENDS):
            last = claims.clauses[-1][-1] if claims.clauses else ""
            correcting = self.bonus & 4 and not (claims.offers and claims.offers[-1].rank > STATED + 3)
            if not (last in lex.COPULAS or (last == "answer" and "¶" in leads)):  # a heading runs on
                self.source, self.bonus = 0, 4 if correcting else 0
                self.guess = self.based = self.contrast = self.dismissing = False
        elif claims.offers and claims.offers[-1].clause == len(claims.clauses) - 1:
            self.bonus, self.based = 0, False
            self.source *= "and" in leads or "or" in leads
        if not leads.isdisjoint(lex.CONTRASTS):
            self.source, self.contrast, self.guess = 0, True, False
        if not leads.isdisjoint(lex.CONCLUSIONS) or not cues.isdisjoint(lex.CONCLUSIONS):
            self.source, self.bonus = 0, self.bonus | 1
        self.dismissing = (self.dismissing and "or" in leads) or not leads.isdisjoint(_DISMISSALS)
        self.dismissing |= "instead" in leads and words[0] == "of"
        if words[0] == "i" and words[2:3] == ["say"] and words[1] in ("'d", "would"):
            self.bonus |= 1
        if not cues:
            return
        if not cues.isdisjoint(lex.SOURCE_WORDS):
            self.source = _source(words, cues)
            self.based = not {"based", "going", "looking", "judging"}.isdisjoint(words)
        self.guess = self.guess or not cues.isdisjoint(lex.GUESSES)
        if not cues.isdisjoint(lex.ANSWER_MARKS) and _marks_answer(words):
            self.bonus |= 2
        if words[0] == "i" and not cues.isdisjoint(lex.TRUST_HINTS) and "with" in words:
            self.bonus |= 2
        if not cues.isdisjoint(lex.CORRECTIONS) and ("final" not in cues or "answer" in cues):
            self.bonus |= 1 if cues & lex.CORRECTIONS == {"actually"} and words[0] != "actually" else 4

    def _remark(self, quoted: list[str], words: list[str], cues: frozenset[str]) -> bool:
        """Notes what the clause says of the evidence. True when that is all that it says."""
        claims = self.claims
        denied = "not" in cues or "no" in cues
        if "different" in cues and {"answers", "values", "sources"}.isdisjoint(words):
            cues -= {"different"}
        own_source = 0 if cues.isdisjoint(lex.SOURCE_WORDS) else self.source
        if (not cues.isdisjoint(lex.CONFLICTS)) != denied and (
            not denied or "match" in words or "agree" in words
        ):
            claims.conflict = True
        if not cues.isdisjoint(lex.TRUST_HINTS) and (trust := lex.TRUST.search(" ".join(words))):
            side = IMAGE if trust[1] in lex.IMAGE_WORDS else TEXT
            claims.distrusted |= side * denied
            claims.trusted |= side * (not denied)
        wrong, right = not cues.isdisjoint(lex.WRONG), not cues.isdisjoint(lex.RIGHT)
        if (wrong or right) and not any(word[0] == "@" for word in words):
            if wrong == denied:
                claims.trusted |= own_source * (words[-1] in lex.RIGHT or "more" in words)
            elif own_source or not (claims.offers and words[0] in _PRONOUNS):
                claims.distrusted |= own_source
            elif claims.offers[-1].clause == len(claims.clauses) - 1:  # "..., which is wrong"
                claims.offers.pop()
        return not cues.isdisjoint(lex.REFUSAL_HINTS) and self._refusal(quoted, words)

    def _refusal(self, quoted: list[str], words: list[str]) -> bool:
        text = " ".join(words)
        found = lex.REFUSAL.search(text)
        if not found:
            said = text.rpartition("answer : ")[2].rpartition("answer is ")[2]
            if said not in lex.BARE_REFUSALS or (said == text and self.claims.offers):
                return False
            self.claims.refusals.append(Refusal("refusal", STATED + self.bonus, len(self.claims.clauses), 0))
            return True
        kind = found.lastgroup or ""
        source = self.source if self.source in (IMAGE, TEXT) and not found[0].startswith("neither") else 0
        head, tail = text[: found.start()].split(), text[found.end() :].split()
        if kind == "refusal" and not _CLAIM_FOLLOWS.isdisjoint(tail[:3]) and "no" in found[0].split():
            kind = "gap"  # "no evidence that ..." denies a claim, and declines nothing
        aside = not self.candidates.on_subject(head + tail)
        self.claims.refusals.append(
            Refusal(kind, STATED + self.bonus, len(self.claims.clauses), source, aside)
        )
        guess = next((at for at, word in enumerate(tail) if word in lex.GUESSES or word == ":"), None)
        if guess is not None and {"if", "whether", "what", "which"}.isdisjoint(tail[:guess]):
            tail = tail[guess:]
            self._offers(tail, tail, CUES.intersection(tail), ".")
        elif kind == "refusal" and tail and (tail[0][0] == "@" or tail[0].isdigit()):
            self._offers(tail, tail, _NO_CUES, ".")
        elif kind != "gap" and len(head) == 1 and head[0][0] == "@":
            self._offers(head, head, _NO_CUES, ".")
        self.dismissing = True
        return True

    def _offers(self, quoted: list[str], words: list[str], cues: frozenset[str], end: str) -> None:
        candidates, claims = self.candidates, self.claims
        places = [at for at, word in enumerate(words) if word[0] == "@"]
        spans = [(at, at + 1) for at in places] + unknown_value(words, places, candidates)
        if not spans:
            self.dismissing |= "not" in cues  # so is what an "or" may add
            return
        for start, stop in sorted(spans):
            if self.dismissing or (cues and is_negated(words, start, stop)):
                self.dismissing = stop == len(words)
                continue
            offer = Offer(0, ASIDE, len(claims.clauses), words, start, stop, self.source, self.guess)
            offer.after_contrast = self.contrast or "though" in self.leads or "although" in self.leads
            offer.is_sentence = end in _STOPS and not (claims.clauses and self.leads.isdisjoint(_STOPS))
            if words[start][0] == "@":
                offer.bits = int(words[start][1:])
                offer.quoted = quoted
            offer.rank = self._rank(offer, cues, end)
            self._join_list(offer, cues)
            claims.offers.append(offer)

    def _rank(self, offer: Offer, cues: frozenset[str], end: str) -> int:
        words, leads = offer.words, self.leads
        doubted = not cues.isdisjoint(lex.DOUBTED) and words[0] != "i" and "guess" not in cues
        if (end == "?" and len(words) > 2) or doubted or not leads.isdisjoint(lex.CONCESSIONS):
            return STATED if offer.guess and offer.source == 0 and end != "?" else ASIDE
        before = words[: offer.start]
        reports = not lex.REPORT_VERBS.isdisjoint(before) and "i" not in before
        emphasis = not cues.isdisjoint(lex.EMPHASIS) or (
            "likely" in cues and ("more" in words or "most" in words)
        )
        if offer.source in (IMAGE, TEXT) and (reports or not self.based):
            return REPORTED + emphasis + (0 if reports else self.bonus & ~1)
        if offer.source or reports or not leads.isdisjoint(lex.REASONS):
            return OBSERVED + emphasis + self.bonus
        if self.candidates.on_subject(before + words[offer.end :]):
            return STATED + emphasis + self.bonus
        return (REPORTED if lex.COPULAS.isdisjoint(before[-3:]) and not self.bonus else OBSERVED) + self.bonus

    def _join_list(self, offer: Offer, cues: frozenset[str]) -> None:
        """An alternative is as firm as what it is an alternative to: "The answer is X. Or maybe Y."."""
        if not self.claims.offers:
            return
        last, leads = self.claims.offers[-1], self.leads
        bare = lex.VERBS.isdisjoint(offer.words)
        near = offer.clause - last.clause <= 1
        offer.alternative = not leads.isdisjoint(_OR) or (bare and offer.words[0] == "also")
        other_guess = offer.guess and not offer.source and offer.rank <= STATED and last.rank > REPORTED
        if offer.clause == last.clause:
            offer.listed = offer.start == last.end
        elif offer.alternative:
            offer.listed = True
        elif other_guess:
            offer.rank = max(offer.rank, last.rank)
        elif bare and near and not self.bonus and leads.isdisjoint(_TURNS):
            offer.listed = last.end == len(last.words) or bool(
                offer.source and last.source and "and" in leads
            )
            offer.listed &= not offer.source or bool(last.source)
        if offer.listed:
            offer.rank = last.rank
        elif last.guess and not offer.guess and offer.after_contrast and offer.rank >= STATED:
            offer.rank += 1  # "It could be X, but it is Y."


def _source(words: list[str], cues: frozenset[str]) -> int:
    """The source that a clause speaks of. "The text on the sign" is in the image."""
    source = 0 if cues.isdisjoint(lex.IMAGE_WORDS) else IMAGE
    for word in cues & lex.TEXT_WORDS:
        after = words[words.index(word) + 1 :]
        printed = after and (after[0] in _PRINT_WORDS or (after[0] == "in" and source))
        source |= IMAGE if printed and word == "text" else TEXT
    return source


def _marks_answer(words: list[str]) -> bool:
    """True for "the answer is", not for "to answer this" or "one possible answer"."""
    return {"to", "possible", "another"}.isdisjoint(words[:2]) or words[0] == "answer"
