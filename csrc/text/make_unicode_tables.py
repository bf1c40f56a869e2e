"""Write unicode_tables.h from a folder that holds the Unicode Character Database.

    python make_unicode_tables.py UCD_FOLDER > unicode_tables.h

The tables are part of the tokenizer's rules: another Unicode version needs another rules version.
"""

import sys
import textwrap
from collections.abc import Iterable, Iterator
from pathlib import Path

VERSION = "15.0.0"
N_CODES = 0x110000
PAGE = 128

# These mirror the enums of unicode.h.
SPACE, INVISIBLE, JOINER, LETTER, DIGIT, MARK, EMOJI, FLAG_HALF, CURRENCY, SYMBOL = range(10)
HAS_LOWER, DECOMPOSES, COMBINES, IS_VARIANT = 16, 32, 64, 128
AS_WORD, AS_LONE_LETTER, AS_ITSELF, AS_ANOTHER, AS_APOSTROPHE_IF_PLACED, AS_APOSTROPHE = range(6)

# Unassigned code points count as letters, which most of them become.
KIND_OF_CATEGORY = {
    "L": LETTER, "Nl": LETTER, "Cn": LETTER, "Nd": DIGIT, "M": MARK, "Sc": CURRENCY,
    "Z": SPACE, "Cc": SPACE, "Cs": SPACE, "Cf": INVISIBLE, "Co": EMOJI,
}  # fmt: skip
JOINERS = [0x200C, 0x200D, *range(0xFE00, 0xFE10), *range(0xE0020, 0xE0080)]
SPACES = [0x200B, 0xFFFC, 0xFFFD]
HANGUL_VOWELS_AND_TAILS = [*range(0x1161, 0x1176), *range(0x11A8, 0x11C3)]
VARIANT_TAGS = "<wide>", "<narrow>", "<font>", "<initial>", "<medial>", "<final>", "<isolated>"
LIGATURES = [*range(0xFB00, 0xFB07), *range(0xFEF5, 0xFEFD)]  # Latin, and Arabic's lam with alef
KEYCAP, CAPITAL_SIGMA = 0x20E3, 0x3A3
CHINESE_AND_JAPANESE = (0x3000, 0x3100), (0x31F0, 0xA000), (0xF900, 0xFB00), (0x20000, 0x40000)

APOSTROPHES = [
    0x00B4,  # acute accent
    0x02BC,  # modifier letter apostrophe
    0x1FFD,  # Greek oxia, whose NFC is the acute accent
    0x201B,  # reversed quotation mark
    0xFF07,  # full-width apostrophe
]
# These have uses of their own.
PLACED_APOSTROPHES = [
    *(0x0060, 0xFF40),  # backticks
    *(0x0091, 0x0092),  # Windows' curly quotes, decoded as Latin-1
    *(0x02B9, 0x02BB, 0x02BD, 0x02BE, 0x02BF),  # modifier letters: prime, commas, half rings,
    *(0x02C8, 0x02CA, 0x02CB),  # stress mark and accents
    *(0x0374, 0x0384),  # Greek numeral sign and tonos
    0x055A,  # Armenian apostrophe
    0x05F3,  # Hebrew geresh
    *(0x1FBD, 0x1FBF, 0x1FEF, 0x1FFE),  # Greek koronis, psili, varia and dasia
    *(0x2032, 0x2035),  # prime, and reversed
    *(0x275B, 0x275C),  # ornamental quotation marks
    *(0xA78B, 0xA78C),  # saltillos
]
REREAD = [ord("&"), 0x2018, 0x2019, 0x201C, 0x201D, 0xFE0E, 0xFE0F]  # by reader.c


def records(path: Path) -> Iterator[list[str]]:
    for line in path.read_text("utf-8").splitlines():
        if data := line.partition("#")[0].strip():
            yield [field.strip() for field in data.split(";")]


def codes_with(path: Path, *properties: str) -> Iterator[int]:
    for span, name, *_ in records(path):
        if name in properties:
            first, _, last = span.partition("..")
            yield from range(int(first, 16), int(last or first, 16) + 1)


def character_kinds(ucd: Path) -> list[int]:
    kinds = [LETTER] * N_CODES
    categories = ucd / "extracted/DerivedGeneralCategory.txt"
    for category in {record[1] for record in records(categories)}:
        kind = KIND_OF_CATEGORY.get(category, KIND_OF_CATEGORY.get(category[0], SYMBOL))
        for code in codes_with(categories, category):
            kinds[code] = kind
    emoji = codes_with(ucd / "emoji/emoji-data.txt", "Extended_Pictographic", "Emoji_Modifier")
    flag_halves = codes_with(ucd / "PropList.txt", "Regional_Indicator")
    for kind, codes in (EMOJI, emoji), (FLAG_HALF, flag_halves), (JOINER, JOINERS), (SPACE, SPACES):
        for code in codes:
            kinds[code] = kind
    return kinds


def plain_forms(characters: dict[int, list[str]], kinds: list[int]) -> dict[int, int]:
    """What each variant stands for: a code, and above it any second one."""
    forms = {}
    for code, record in characters.items():
        tag, *parts = record[5].split() or [""]
        if code in LIGATURES:
            first, *_, last = (int(part, 16) for part in parts)
            forms[code] = last << 32 | (0xFB00 if len(parts) == 3 else first)  # "ff" is one too
        elif tag in VARIANT_TAGS and len(parts) == 1 and kinds[code] != EMOJI:
            forms[code] = int(parts[0], 16)
    return forms


def readings(kinds: list[int], forms: dict[int, int]) -> list[int]:
    found = [AS_WORD if kind in (LETTER, DIGIT, MARK) else AS_ITSELF for kind in kinds]
    lone = [code for span in CHINESE_AND_JAPANESE for code in range(*span) if kinds[code] == LETTER]
    for reading, codes in (
        (AS_LONE_LETTER, lone),
        (AS_ITSELF, [KEYCAP]),
        (AS_ANOTHER, [*REREAD, *forms]),
        (AS_APOSTROPHE_IF_PLACED, PLACED_APOSTROPHES),
        (AS_APOSTROPHE, APOSTROPHES),
    ):
        for code in codes:
            found[code] = reading
    return found


def quick_check(
    order: dict[int, int],
    lower: dict[int, int],
    parts: dict[int, list[int]],
    composing: dict[int, list[int]],
    forms: dict[int, int],
) -> tuple[dict[int, int], dict[int, int]]:
    """The `level` and `tolerance` of fs_traits, where they are not 0 and 255."""
    firsts, seconds = map(set, zip(*composing.values(), strict=True))

    def recomposes(code: int) -> bool:
        if code not in composing:
            return code not in parts
        first, second = composing[code]
        lowers_alike = composing.get(lower.get(code, code)) == [lower.get(first, first), second]
        return lowers_alike and first not in seconds and recomposes(first)

    may_fuse = [*firsts, *parts, *(code for code in lower if lower[code] in firsts)]
    changing = [code for code in parts if not recomposes(code)]
    changing += [*forms, *HANGUL_VOWELS_AND_TAILS, CAPITAL_SIGMA]
    tolerances = {code: value + 1 for code, value in order.items()}
    tolerances |= dict.fromkeys(seconds, 1) | dict.fromkeys(changing, 0)
    return dict.fromkeys(may_fuse, 1) | order, tolerances


def print_array(declaration: str, items: Iterable[object]) -> None:
    body = textwrap.fill(" ".join(f"{item}," for item in items), 200).replace(", ", ",")
    print(f"\n{declaration} = {{\n{body}\n}};")


def print_map(name: str, mapping: dict[int, int]) -> None:
    pairs = (f"{{{key:#x},{value:#x}}}" for key, value in sorted(mapping.items()))
    print_array(f"static const fs_mapping {name}[]", pairs)


def main(ucd: Path) -> None:
    if VERSION not in (ucd / "ReadMe.txt").read_text("utf-8"):
        sys.exit(f"{ucd} does not hold Unicode {VERSION}")
    characters = {int(record[0], 16): record for record in records(ucd / "UnicodeData.txt")}
    lower = {code: int(record[13], 16) for code, record in characters.items() if record[13]}
    order = {code: int(record[3]) for code, record in characters.items() if record[3] != "0"}
    parts = {
        code: [int(part, 16) for part in [*record[5].split(), "0"][:2]]
        for code, record in characters.items()
        if record[5] and not record[5].startswith("<")
    }
    excluded = set(codes_with(ucd / "DerivedNormalizationProps.txt", "Full_Composition_Exclusion"))
    composing = {code: pair for code, pair in parts.items() if code not in excluded}

    properties = character_kinds(ucd)
    combining = [*order, *(second for _, second in composing.values()), *HANGUL_VOWELS_AND_TAILS]
    forms = plain_forms(characters, properties)
    reading = readings(properties, forms)
    bits = (HAS_LOWER, lower), (DECOMPOSES, parts), (COMBINES, combining), (IS_VARIANT, forms)
    for bit, codes in bits:
        for code in codes:
            properties[code] |= bit
    levels, tolerances = quick_check(order, lower, parts, composing, forms)
    traits = [
        (value, reading[code], order.get(code, 0), levels.get(code, 0), tolerances.get(code, 255))
        for code, value in enumerate(properties)
    ]
    trait_number = {each: number for number, each in enumerate(dict.fromkeys(traits))}
    numbers = [trait_number[each] for each in traits]
    pages = [tuple(numbers[start : start + PAGE]) for start in range(0, N_CODES, PAGE)]
    page_number = {page: number for number, page in enumerate(dict.fromkeys(pages))}

    print(f"/* Written by make_unicode_tables.py from Unicode {VERSION}. Do not edit.")
    print(" * The data is copyright Unicode, Inc.: https://www.unicode.org/license.txt */")
    print_array("const uint8_t fs_page_of[]", (page_number[page] for page in pages))
    print_array("const uint8_t fs_pages[]", (number for page in page_number for number in page))
    rows = (",".join(map(str, each)) for each in trait_number)
    print_array("const fs_traits fs_distinct_traits[]", (f"{{{row}}}" for row in rows))
    print_map("lower_case", lower)
    print_map("decomposition", {code: a << 32 | b for code, (a, b) in parts.items()})
    print_map("composition", {a << 32 | b: code for code, (a, b) in composing.items()})
    print_map("plain_form_runs", {c: to for c, to in forms.items() if forms.get(c - 1) != to - 1})


if __name__ == "__main__":
    main(Path(sys.argv[1]))
