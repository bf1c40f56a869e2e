"""Tables of texts. `opening.open_input` is the one way in; the rest are its formats and stages."""
