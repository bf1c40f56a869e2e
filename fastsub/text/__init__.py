"""The tokenizer, vocabularies and corpora."""
