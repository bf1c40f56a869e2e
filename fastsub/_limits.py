"""The sizes past which input is refused, but for the GPU's. `docs/reference.md` states them."""

# Files
MAX_LINE_CHARACTERS = 1 << 27  # in any text file but a corpus, whose lines have no limit
MAX_TOKEN_BYTES = 1 << 26  # in a corpus; a JSON record too
MAX_VECTOR_WORD_BYTES = 1 << 20
MAX_WORKBOOK_BYTES = 1 << 31  # unpacked
MAX_SHEET_BYTES = 1 << 32  # in memory
MAX_EXPANSION = 1000  # of a Parquet file, once it has unpacked to half a gigabyte
MAX_COLUMNS = 16_384  # a spreadsheet's limit
MAX_JSON_DEPTH = 256
MAX_FIELD_DEPTH = 32
MAX_TREE_DEPTH = 10_000
MAX_SENTENCE_WORDS = 10_000
MAX_HEADER_BYTES = 1 << 26
MAX_FASTTEXT_NGRAM = 100  # words or characters; csrc/text/ngrams.h has the same
MAX_FASTTEXT_PIECE = 256  # the numbers that one byte of a quantised row stands for

# Embeddings
MAX_VECTOR_DIM = 65_536
MAX_TRAINED_DIM = 10_000
MAX_WINDOW = 100
MAX_NEGATIVE = 1000
MAX_EPOCHS = 1_000_000
MAX_LEARNING_RATE = 10
MAX_TILE = 4096

# Models of labels
MAX_CLASSES = 100_000
MAX_LABEL_CHARACTERS = 1000
MAX_UNITS = 4096  # in a layer or a sub-space
MAX_MODELS = 1024
MAX_FOLDS = 1000
MAX_BLOCKS = 64  # in a classifier's file
MAX_TAGGER_WINDOW = 20
MAX_RELATIONS = 1000
MAX_GROUPS = 10_000  # that `fastsub shares` counts apart

MAX_THREADS = 1024
