import { boolean, text } from "drizzle-orm/pg-core";
import { int8, serial8, signalbox } from "../columns";

// The search index. It only says which segments of ids cannot hold a match, so a search need not read their jobs.

/** The words and tags of one segment's jobs, each once, without their secrets. */
export const jobWords = signalbox.table("job_words", {
  segment: int8("segment").primaryKey(),
  /** Jobs that are too large to index, and so are read by every search for words. */
  unread: int8("unread").array().notNull(),
  tags: text("tags").notNull(),
  words: text("words").notNull(),
});

/** A segment whose jobs have changed, noted in the transaction that changed them. */
export const staleWords = signalbox.table("stale_words", {
  id: serial8("id").primaryKey(),
  segment: int8("segment").notNull(),
  /** It has only lost jobs, so its words still cover the rest. */
  shrunk: boolean("shrunk").notNull().default(false),
});

/** One row: how far the index has come. */
export const wordsProgress = signalbox.table("words_progress", {
  single: boolean("single").primaryKey().default(true),
  /** The segments below this one are indexed. */
  nextSegment: int8("next_segment").notNull(),
  /** The config's keys for secrets that they were indexed under. */
  redaction: text("redaction").notNull(),
});
