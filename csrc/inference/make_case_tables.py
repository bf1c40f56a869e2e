"""Write case_tables.h: what each character means to a capital sigma near it, as `str.lower` has it.

python make_case_tables.py > case_tables.h
"""

import sys
import textwrap
import unicodedata
from itertools import groupby

UNCASED, CASED, IGNORED = range(3)  # these mirror orthography.c


def role(code: int) -> int:
    if f"{chr(code)}Σ".lower().endswith("ς"):
        return CASED
    return IGNORED if f"a{chr(code)}Σ".lower().endswith("ς") else UNCASED


if __name__ == "__main__":
    runs = (next(codes) << 2 | kind for kind, codes in groupby(range(sys.maxunicode + 1), role))
    body = textwrap.fill(" ".join(f"{run:#x}," for run in runs), 200).replace(", ", ",")
    version = unicodedata.unidata_version
    print(f"/* Written by make_case_tables.py from Unicode {version}. Do not edit. */")
    print(f"static const uint32_t case_runs[] = {{\n{body}\n}};")
