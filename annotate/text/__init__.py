"""Text in and out: decoding users' files, spreadsheet cells, and the wording of counts."""
