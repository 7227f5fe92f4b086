import numpy as np
import pytest
from datasketch import MinHash
from hypothesis import given
from hypothesis import strategies as st
from text_copies import find_copies

from xmc.leakage.html import mark
from xmc.leakage.text.minhash import signatures

LONG = "How many more people visited the northern museum in 2019 than in the year before?"
SHORT = "What's the colour of the U.S. flag?"
MATRIX = "[[0, 1, 0, 0], [1, 0, 0, 0], [0, 0, 0, 1], [0, 0, 1, 0]]"
WORDS = st.text("abcdefghijklmnopqrstuvwxyzéжλ", min_size=1, max_size=9)


@given(st.lists(st.lists(st.integers(0, 2**32 - 1), min_size=1, max_size=20), min_size=1, max_size=4))
def test_each_row_of_a_signature_is_traced_to_its_shingle(sets):
    starts = np.cumsum([0, *map(len, sets[:-1])])
    rows, sources = signatures(np.array(sum(sets, []), np.uint32), starts, 32)
    for values, row, chosen in zip(sets, rows, sources, strict=True):
        theirs = MinHash(num_perm=32, hashfunc=int)
        theirs.update_batch(chosen.tolist())
        assert (row == theirs.hashvalues).all()
        assert set(chosen.tolist()) <= set(values)


@pytest.mark.parametrize(
    ("original", "text"),
    [
        (SHORT, "WHATS THE COLOUR OF THE US FLAG"),
        (SHORT, "what s the colour of the u s flag"),
        (SHORT, "What’s the color of the U.S. flag ?"),
        (SHORT, f"Question:{SHORT} Answer briefly."),
        (LONG, LONG.replace("northern", "big")),
        (LONG, LONG.replace("How", "Guess").lower()),
        (LONG, LONG.replace("before?", "after")),
        (LONG, LONG.replace("the northern", "the old northern")),
        (LONG, f"We asked the class. {LONG.replace('people', 'persons')} Nobody knew, so we went on."),
        ("Who won?", "who won"),
        ("Who won?", "Q: Who won?"),
        ("Какого цвета этот автомобиль?", "Вопрос: КАКОГО ЦВЕТА этот автомобиль"),
        ("这辆车是什么颜色？", "请看图片。这辆车是什么颜色?"),
        (
            "图中二零一九年北方博物馆的参观人数比前一年多了多少人？",
            "图中二零一九年南方博物馆的参观人数比前一年多了多少人",
        ),
        ("यह कार किस रंग की है?", "प्रश्न: यह कार किस रंग की है"),
        ("Où est le café ?", "ou\u0300 est le cafe\u0301"),
        ("what is in box 12", "ｗｈａｔ ｉｓ ｉｎ ｂｏｘ １２"),
        (MATRIX, f"Adjacency matrix: {MATRIX.replace(' ', '')}"),
    ],
)
def test_copies_are_found(original, text):
    assert find_copies(["Unrelated words here.", original], ["", text, "Other words."]) == [(1, 1)]


@pytest.mark.parametrize(
    ("original", "text"),
    [
        ("What is this?", "What is this animal called?"),
        ("What was the value in 201?", "What was the value in 2019?"),
        ("What was the value in 2018?", "What was the value in 2019?"),
        ("What is the capital of Iran?", "What is the capital of Iraq?"),
        (
            "Which solution has a higher concentration of green particles?",
            "Which solution has a higher concentration of pink particles?",
        ),
        (LONG, LONG.replace("northern museum", "southern library")),
        (LONG, "How many more people visited?"),
        (MATRIX, MATRIX.replace("1, 0]]", "1, 1]]")),
        ("Why?", "Who?"),
        ("ink", "think"),
        ("?", "!"),
        ("", ""),
        ("这辆车是什么颜色？", "这只猫是什么颜色？"),
    ],
)
def test_other_texts_are_not(original, text):
    assert find_copies([original], [text]) == []


@given(st.lists(WORDS, min_size=10, max_size=35), st.lists(WORDS, max_size=9), WORDS, st.data())
def test_one_changed_word_inside_any_passage_is_found(words, around, other, data):
    changed = list(words)
    changed[data.draw(st.integers(0, len(words) - 1))] = other
    assert find_copies([" ".join(words)], [" ".join([*around, *changed, *around]).upper()]) == [(0, 0)]


def test_a_common_question_finds_all_its_copies():
    texts = [f"Image {number}. What is written on the sign?" for number in range(300)]
    assert len(find_copies(["what is written on the sign"], texts)) == 300


@given(st.text(), st.text())
def test_marking_keeps_the_text_whole(text, other):
    assert "".join(part for part, _ in mark(text, other)) == text


def test_only_shared_words_are_marked():
    marked = [part for part, shared in mark(f"Read this. {LONG}", LONG.replace("northern", "big")) if shared]
    assert marked == ["How many more people visited the", "museum in 2019 than in the year before"]
