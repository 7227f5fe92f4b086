"""The text search and its check, run together on plain strings."""

from xmc.leakage.text.search import close_originals, holds_copy


def find_copies(originals, texts):
    close, position = close_originals(originals, texts), {text: at for at, text in enumerate(originals)}
    return [
        (position[original], at)
        for at, text in enumerate(texts)
        for original in close.get(text, ())
        if holds_copy(text, original)
    ]
