// The search index has a row for each segment of ids. db/schema/search.ts describes it.

/** As in db/functions/word_segment.sql. */
export const SEGMENT_IDS = 128;

/** As text, since only a change of it matters. */
export const PUBLISHED_REDACTION = `(
  select coalesce(min(json_build_array(settings -> 'redact', settings -> 'reveal')::text), '')
  from signalbox.catalogue where kind = 'engine')`;

/** The first segment that is not indexed. Words that were indexed under other keys for secrets do not count. */
export const NEXT_SEGMENT = `coalesce((
  select next_segment from signalbox.words_progress where redaction = ${PUBLISHED_REDACTION}), 0)`;
