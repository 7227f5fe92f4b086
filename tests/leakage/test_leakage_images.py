import json
import pickle
import random

import numpy as np
import pytest
from drawn_images import chart, photo, saved
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageEnhance, ImageFont, ImageOps

from xmc.leakage.images import hash_index, search
from xmc.leakage.images.duplicates import identify_images
from xmc.leakage.images.fingerprints import fingerprint
from xmc.leakage.images.hash_index import near_hashes
from xmc.leakage.images.search import ImageIndex
from xmc.leakage.images.store import load_fingerprints, save_fingerprints

SAME_FRAME = {
    "jpeg": lambda image: saved(image, "JPEG", quality=40),
    "webp": lambda image: saved(image, "WEBP", quality=60, method=0),
    "halved": lambda image: saved(image.resize((image.width // 2, image.height // 2))),
    "enlarged": lambda image: saved(image.resize((image.width * 2, image.height * 2)), "JPEG"),
    "squashed": lambda image: saved(image.resize((224, 224)), "JPEG", quality=85),
    "padded": lambda image: saved(ImageOps.expand(image, (30, 70, 10, 0), "black")),
    "padded white": lambda image: saved(ImageOps.expand(image, 40, "white"), "JPEG", quality=85),
}
MOVED = {
    "mirrored": lambda image: saved(ImageOps.mirror(image)),
    "turned left": lambda image: saved(image.transpose(Image.ROTATE_90)),
    "turned right": lambda image: saved(image.transpose(Image.ROTATE_270), "JPEG"),
    "tilted": lambda image: saved(image.rotate(4, Image.BICUBIC, fillcolor="white")),
    "cropped": lambda image: saved(ImageOps.crop(image, (44, 32, 44, 32))),
    "cropped unevenly": lambda image: saved(ImageOps.crop(image, (35, 0, 9, 21)), "JPEG", quality=85),
    "grey": lambda image: saved(image.convert("L")),
    "darker": lambda image: saved(ImageEnhance.Brightness(image).enhance(0.85)),
    "unsmoothed": lambda image: saved(image.resize((264, 192), Image.NEAREST)),
}


def marked(*strokes):
    def alter(image):
        image = image.copy()
        for shape, *arguments in strokes:
            getattr(ImageDraw.Draw(image, "RGBA"), shape)(*arguments)
        return saved(image, "JPEG", quality=90)

    return alter


FONT = ImageFont.load_default(26)
MARKED = {
    "watermark": marked(("text", (300, 280), "SAMPLE", (120, 120, 120, 150), FONT)),
    "white logo": marked(("rectangle", (0, 245, 130, 320), "white"), ("text", (5, 280), "XMC", "red", FONT)),
    "caption bar": marked(
        ("rectangle", (0, 290, 440, 320), "black"), ("text", (9, 290), "Fig. 3", "gold", FONT)
    ),
    "sticker": marked(("ellipse", (170, 110, 270, 210), "gold")),
    "patches": marked(("rectangle", (60, 200, 120, 230), "red"), ("rectangle", (300, 60, 360, 90), "red")),
}


def sources_in(index, fingerprints):
    return {
        digest: match.source for digest, match in index.find_matches(fingerprints).items() if match.source
    }


def printed(image):
    return fingerprint(saved(image))


@pytest.fixture(scope="module")
def sources():
    images = [make(seed) for make in (photo, chart) for seed in range(15)]
    return [(image, printed(image)) for image in images]


@pytest.mark.parametrize("kind", [*SAME_FRAME, *MOVED, *MARKED])
def test_copies_lead_to_their_own_source(sources, kind):
    alter = {**SAME_FRAME, **MOVED, **MARKED}[kind]
    copies = [(fingerprint(alter(image)), source) for image, source in sources[::6]]
    found = sources_in(ImageIndex(source for _, source in sources), (copy for copy, _ in copies))
    assert found == {copy.digest: source.digest for copy, source in copies}


class Travelling:
    """Sends each task and result through pickle, as a worker's are, and notes what was sent."""

    def __init__(self):
        self.sent = []

    def map(self, function, tasks):
        for task in tasks:
            self.sent.append(pickle.dumps((function, task)))
            sent_function, sent_task = pickle.loads(self.sent[-1])
            yield pickle.loads(pickle.dumps(sent_function(sent_task)))


def test_a_search_in_many_parts_finds_the_same_and_sends_few_thumbnails(sources, monkeypatch):
    for name in ("_IMAGES", "_SUSPECTS", "_TRIALS", "_HASHED_FRAMES"):
        monkeypatch.setattr(search, name, 3)
    monkeypatch.setattr(hash_index, "_WORTH_SPREADING", 0)
    alterations = [SAME_FRAME["jpeg"], MOVED["mirrored"], MARKED["sticker"]] * 2
    pairs = zip(alterations, sources[::5], strict=True)
    copies = [(fingerprint(alter(image)), source) for alter, (image, source) in pairs]
    executor = Travelling()
    found = sources_in(ImageIndex((one for _, one in sources), executor), (copy for copy, _ in copies))
    assert found == {copy.digest: source.digest for copy, source in copies}
    travelled = [one for _, one in sources if any(one.thumbnail in task for task in executor.sent)]
    assert len(copies) <= len(travelled) < len(sources) * 2 / 3


def test_the_reference_may_be_the_cropped_one(sources):
    image, whole = sources[20]
    cropped = printed(ImageOps.crop(image, 25))
    assert sources_in(ImageIndex([cropped]), [whole]) == {whole.digest: cropped.digest}


def test_one_template_with_another_detail_is_another_image(sources):
    siblings = [chart(0, "Sales in 2018"), chart(0, colour="#c040c0"), *map(chart, range(15, 30)), photo(99)]
    fingerprints = [
        *map(printed, siblings),
        fingerprint(saved(chart(0, "Costs in 2019"), "JPEG", quality=80)),
    ]
    originals = [source for _, source in sources]
    assert sources_in(ImageIndex(originals), fingerprints) == {}
    assert len(set(identify_images([*originals, *fingerprints]))) == len(originals) + len(fingerprints)


def test_a_template_with_other_shapes_in_several_places_is_no_overlay():
    def dots(colour, places):
        return fingerprint(marked(*(("ellipse", (x, 70, x + 14, 84), colour) for x in places))(chart(0)))

    first = dots("purple", range(40, 400, 50))
    others = [dots("orange", range(40, 400, 50)), dots("orange", range(65, 400, 50))]
    assert sources_in(ImageIndex([first]), others) == {}


def test_a_longer_bar_is_no_patch():
    longer = marked(("rectangle", (176, 150, 214, 278), "#2876dd"))(chart(0))
    assert sources_in(ImageIndex([printed(chart(0))]), [fingerprint(longer)]) == {}


def test_other_slices_of_a_pie_are_no_sticker():
    def pie(*ends):
        colours = ["red", "blue", "green", "orange", "purple"]
        slices = zip((0, *ends), (*ends, 360), colours, strict=True)
        return fingerprint(marked(*(("pieslice", (110, 50, 330, 270), *one) for one in slices))(chart(0)))

    assert sources_in(ImageIndex([pie(60, 140, 200, 290)]), [pie(75, 125, 220, 270)]) == {}


def test_blank_images_match_nothing():
    blanks = [
        printed(Image.new("RGB", size, colour)) for size, colour in [((1, 1), "white"), ((90, 60), "black")]
    ]
    assert sources_in(ImageIndex(blanks), [*blanks, printed(photo(1))]) == {}
    assert len(set(identify_images(blanks))) == 2


def test_identity_joins_copies_whatever_the_order(sources):
    families = [
        [source, *(fingerprint(alter(image)) for alter in SAME_FRAME.values())]
        for image, source in sources[::10]
    ]
    # Enough others to make the forest split.
    fingerprints = [one for family in families for one in family] + [
        printed(photo(n, (48, 36))) for n in range(100, 400)
    ]
    names = dict(zip(fingerprints, identify_images(fingerprints), strict=True))
    assert [len({names[one] for one in family}) for family in families] == [1, 1, 1]
    assert len(set(names.values())) == 303
    random.Random(0).shuffle(fingerprints)
    assert identify_images(fingerprints, Travelling().map) == [names[one] for one in fingerprints]


def test_a_mirrored_image_keeps_its_own_name(sources):
    image, source = sources[20]
    assert len(set(identify_images([source, printed(ImageOps.mirror(image))]))) == 2


@given(st.integers(1, 60), st.integers(1, 60), st.integers(0, 9))
def test_any_shape_matches_itself_in_another_format(width, height, seed):
    image = photo(seed, (width, height))
    first, second = printed(image), fingerprint(saved(image, "BMP"))
    assert sources_in(ImageIndex([first]), [second]) == (
        {second.digest: first.digest} if first.frames else {}
    )


def test_the_hash_index_finds_near_hashes_and_no_others():
    rng = np.random.default_rng(0)
    indexed = rng.integers(0, 2**64, 50_000, np.uint64)
    flips = np.bitwise_or.reduce(np.uint64(1) << rng.integers(0, 64, (4, 500)).astype(np.uint64))
    queries, entries = near_hashes(
        np.append(indexed[:500] ^ flips, rng.integers(0, 2**64, 500, np.uint64)), indexed, 8
    )
    assert len(queries) >= 495
    assert (queries == entries).all()


def test_stored_fingerprints_come_back_or_are_ignored(sources, tmp_path):
    fingerprints, path = [source for _, source in sources], tmp_path / "prints"
    save_fingerprints(path, fingerprints, {"note": 1})
    assert load_fingerprints(path) == (fingerprints, {"note": 1})
    path.write_bytes(path.read_bytes()[:5000])
    assert load_fingerprints(path) is None


def test_the_colony_maps_are_twelve_images(real_data):
    problems = json.loads((real_data / "scienceqa/problems.json").read_bytes())
    answers = {
        fingerprint(path.read_bytes()): problem["choices"][problem["answer"]]
        for path in (real_data / "scienceqa/images").glob("*/*/image.png")
        if (problem := problems[path.parent.name])["skill"] == "Identify the Thirteen Colonies"
    }
    names = identify_images(list(answers))
    assert len(answers) > 50
    assert len(set(names)) == len(set(zip(names, answers.values(), strict=True))) == 12


def test_no_real_chart_copies_another(real_data):
    paths = sorted((real_data / "chartqa/images").iterdir())
    fingerprints = sorted({fingerprint(path.read_bytes()) for path in paths})
    assert sources_in(ImageIndex(fingerprints[::2]), fingerprints[1::2]) == {}


@pytest.mark.parametrize(
    "pair",
    [
        ("chartqa-more/images/two_col_4148.png", "chartqa/images/036.png"),
        ("chartqa-more/images/two_col_102078.png", "chartqa-more/images/two_col_4949.png"),
        ("scienceqa/images/test/13781/image.png", "scienceqa/images/val/2749/image.png"),
        ("scienceqa/images/train/806/image.png", "scienceqa/images/val/2665/image.png"),
        ("scienceqa/images/test/4482/image.png", "scienceqa/images/val/891/image.png"),
        ("scienceqa/images/train/646/image.png", "scienceqa/images/train/1372/image.png"),
    ],
)
def test_real_variants_of_one_template_stay_apart(real_data, pair):
    first, second = (fingerprint((real_data / name).read_bytes()) for name in pair)
    assert sources_in(ImageIndex([first]), [second]) == sources_in(ImageIndex([second]), [first]) == {}
