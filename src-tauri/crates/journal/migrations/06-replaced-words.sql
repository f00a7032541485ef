-- So that a sentence which is imported again finds what became of it.
CREATE INDEX memos_replaced ON memos (words, at) WHERE state NOT IN ('current', 'repeated');
