-- The jobs of a segment share a row of the search index. lib/engine/store/search/segments.ts has the same size. It is inlined.
create or replace function signalbox.word_segment(id bigint) returns bigint language sql immutable as $$
  select id >> 7
$$;
