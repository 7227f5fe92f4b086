"""Weighs a reply's claims: which candidate it settles on, if any, or whether it declines."""

from typing import NamedTuple

from xmc.reading import lexicon as lex
from xmc.reading.candidates import IMAGE, TEXT, Candidates, is_year
from xmc.reading.claims import OBSERVED, REPORTED, STATED, Claims, Offer, Refusal
from xmc.reading.phrases import is_capitalised, stands_alone
from xmc.tokens import is_numeric


class Verdict(NamedTuple):
    bits: int = 0  # the candidate chosen; 0 for any other answer
    abstains: bool = False
    settled: bool = True
    hedged: bool = False


ABSTAINS, OTHER, UNSETTLED = Verdict(abstains=True), Verdict(), Verdict(settled=False)


class Weighing:
    def __init__(self, reply: str, claims: Claims, candidates: Candidates) -> None:
        self.reply, self.claims, self.candidates = reply, claims, candidates

    def verdict(self) -> Verdict:
        claims = self.claims
        offers = self._standing_offers()
        if not (claims.refusals or claims.conflict):
            return self._choose(offers)
        general = [refusal for refusal in claims.refusals if refusal.kind != "gap" and not refusal.source]
        if general:
            return self._despite(general[-1], offers)
        if claims.refusals:
            offers = [offer for offer in offers if self._outlives_gaps(offer)]
        only_reports = all(offer.rank <= REPORTED for offer in offers)
        if (claims.conflict and only_reports) or (claims.refusals and not offers):
            return ABSTAINS
        return self._choose(offers)

    def _standing_offers(self) -> list[Offer]:
        claims = self.claims
        known = [offer for offer in claims.offers if offer.bits]
        offers = [offer for offer in claims.offers if offer.bits or self._competes(offer, known)]
        if claims.trusted in (IMAGE, TEXT):
            for offer in offers:
                offer.rank += 2 * (offer.source == claims.trusted)
        if claims.distrusted:
            offers = [offer for offer in offers if offer.source != claims.distrusted]
            for offer in offers:
                offer.rank = max(offer.rank, OBSERVED * bool(offer.source))
        return offers

    def _outlives_gaps(self, offer: Offer) -> bool:
        """ "The image is blank, but the text says X" offers X. "The text says X, but not of what" does not."""
        if offer.rank >= STATED or offer.guess:
            return True
        if not offer.bits or "only" in offer.words:
            return False
        silent = {refusal.source for refusal in self.claims.refusals}
        if offer.source and offer.source in silent:
            return (
                offer.rank > REPORTED
                or all(r.clause < offer.clause for r in self.claims.refusals)
                and offer.after_contrast
                and self._on_subject(offer)
            )
        return bool(offer.source or offer.rank >= OBSERVED) and (
            offer.source != TEXT or self._on_subject(offer) or offer.clause > self.claims.refusals[-1].clause
        )

    def _on_subject(self, offer: Offer) -> bool:
        return self.candidates.on_subject(offer.words[: offer.start] + offer.words[offer.end :])

    def _despite(self, refusal: Refusal, offers: list[Offer]) -> Verdict:
        """A refusal stands unless a value is offered as well. That is an answer, but never a plain one."""

        def put_forward(offer: Offer) -> bool:
            return offer.clause >= refusal.clause and (offer.after_contrast or offer.rank > STATED)

        live = [
            offer
            for offer in offers
            if offer.rank >= STATED
            or (
                offer.guess
                and (not offer.source or offer.clause >= refusal.clause)
                and self._on_subject(offer)
            )
            or (put_forward(offer) and "only" not in offer.words and self._on_subject(offer))
            or (refusal.kind == "doubt" and offer.rank == OBSERVED)
        ]
        concludes = refusal.kind == "refusal" and refusal.rank > STATED
        if not live or (concludes and all(o.clause < refusal.clause and o.rank < refusal.rank for o in live)):
            return ABSTAINS
        if all(offer.rank <= REPORTED for offer in live):
            live = offers
        verdict = self._choose(live)
        if not verdict.bits:
            return verdict
        if (
            refusal.kind == "doubt"
            or refusal.off_subject
            or any(offer.guess or put_forward(offer) for offer in live)
        ):
            return verdict._replace(hedged=True)
        return OTHER

    def _choose(self, offers: list[Offer]) -> Verdict:
        if not offers:
            return UNSETTLED
        top = max(offer.rank for offer in offers)
        firmest = [offer for offer in offers if offer.rank == top]
        named = {offer.bits for offer in firmest}
        if IMAGE in named and TEXT in named:
            return ABSTAINS
        if len(named) > 1:
            return OTHER if any(offer.listed for offer in firmest) or 0 not in named else UNSETTLED
        if not firmest[0].bits:
            return OTHER
        clean = next(filter(self._stands_alone, firmest), None)
        return UNSETTLED if not clean or self._is_one_of_many(clean) else Verdict(clean.bits)

    def _stands_alone(self, offer: Offer) -> bool:
        nth = sum([word[0] == "@" for word in offer.words[: offer.start]])
        return stands_alone(offer.quoted, nth, self.candidates, self.reply)

    def _competes(self, offer: Offer, known: list[Offer]) -> bool:
        """Whether words that are no candidate are another answer, and not just more description."""
        candidates, words = self.candidates, offer.words
        value, before = words[offer.start : offer.end], words[: offer.start]
        bare = lex.VERBS.isdisjoint(words)
        if is_numeric(value[0]) and candidates.numeric:
            return self._number_competes(offer, known)
        if "answer" in before and offer.rank > STATED:
            return not (candidates.choices and any(other.clause == offer.clause for other in known))
        beside = [other for other in known if abs(other.clause - offer.clause) == 1]
        if bare and (offer.listed or any(other.listed and other.clause > offer.clause for other in beside)):
            describes = bool(before) and before[0] in lex.ARTICLES and len(value) > 1
            in_list = bool(beside) or not known or offer.guess
            return (
                in_list
                and not describes
                and (len(value) <= 2 or not (candidates.choices or candidates.polar))
            )
        if candidates.choices or candidates.polar or candidates.numeric:
            return bare and not known and offer.rank >= STATED and len(self.claims.clauses) <= 3
        if offer.listed or any(other.listed and other.clause > offer.clause for other in beside):
            return True
        if bare:
            return (
                offer.rank >= STATED and (offer.guess or len(value) <= 3) and self._is_whole_sentence(offer)
            )
        if not self._on_subject(offer):
            return False
        named = is_capitalised(value[0], self.reply) and is_capitalised(value[-1], self.reply)
        if offer.source and not named:
            return False
        answers = not lex.ANSWER_NOUNS.isdisjoint(before) or not lex.REPORT_VERBS.isdisjoint(before[-1:])
        return named or (
            lex.ARTICLES.isdisjoint(before[-1:]) and (answers or offer.guess) and len(value) <= 2
        )

    def _is_whole_sentence(self, offer: Offer) -> bool:
        return offer.is_sentence or offer.guess or bool(self.claims.refusals)

    def _number_competes(self, offer: Offer, known: list[Offer]) -> bool:
        number, *unit = offer.words[offer.start : offer.end]
        values = [value for value, _ in self.candidates.values if value.words]
        units = {value.unit for value in values}
        stated = offer.start > 0 and offer.words[offer.start - 1] in lex.COPULAS
        outranks = stated and all(offer.rank > other.rank for other in known)
        if offer.alternative or not known:
            return offer.alternative or offer.rank > REPORTED
        if unit and unit[0] not in units:
            return outranks  # "355 ml (12 oz)" is one answer
        if offer.listed or len(offer.words) <= 2 or offer.rank > STATED:
            return True
        if all(is_year(value.words[0]) != is_year(number) for value in values):
            return outranks
        counted = offer.words[offer.end : offer.end + 1]
        if not counted or counted[0] in lex.FUNCTION_WORDS or counted[0][0] == "@" or is_numeric(counted[0]):
            return True
        return any(other.words[other.end : other.end + 1] == counted for other in known)

    def _is_one_of_many(self, offer: Offer) -> bool:
        """Whether other clauses say the very same of other values: "It is Dell. It is HP."."""
        if self.candidates.choices or len(self.claims.clauses) == 1:
            return False
        before, after = offer.words[: offer.start], offer.words[offer.end :]
        light, topic = self.candidates.light, self.candidates.topic
        for words in self.claims.clauses if before or after else ():
            end = len(words) - len(after)
            if 0 < end - offer.start <= 2 and words[: offer.start] == before and words[end:] == after:
                value = words[offer.start : end]
                if not any(w in light or w in topic or w in lex.QUALITIES or w[0] == "@" for w in value):
                    return True
        return False
