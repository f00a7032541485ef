-- The sideways coarse moves and changes of sample, so that the map reads no other intent.
CREATE INDEX changes_of_ground ON entries (instrument)
WHERE kind IN ('intent', 'declaration')
  AND (body ->> '$.action.coarse.direction' NOT LIKE 'z%' OR body ->> 'subject' = 'sample');
