"""The parts of a `TextClassifier`, one a module. `base.Part` says what a part does."""
