# tagger
