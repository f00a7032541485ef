-- What version 0.1.0 imported, by file.
CREATE INDEX early_imports ON entries (body ->> 'source')
WHERE kind = 'imported' AND body ->> 'is_time_guessed' IS NULL;
