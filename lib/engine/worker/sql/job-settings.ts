import { runAs } from "../origin";
import type { Query } from "./driver-query";
import { sessionLost } from "./refusals";
import type { Session } from "./session";

type Values = Record<string, string>;

interface Copy {
  /** What the connection is known to have. */
  values: Values;
  /** Set by a statement that may have changed them: its words that may name what `pg_settings` does not list. */
  unread?: Set<string>;
  applied?: Promise<unknown>;
}

const UNLISTED = /[a-z_][\w$]*(?:\.[a-z_][\w$]*)+|\brole\b|\bsession[\s_]+authorization\b/g;

const READ = `
  select coalesce(pg_catalog.json_object_agg(name, value), '{}')::text as text
  from (select name from pg_catalog.pg_settings
        where source = 'session' and name !~ '^transaction_(isolation|read_only|deferrable)$'
        union select pg_catalog.json_array_elements_text($1::text::json)) as names,
    pg_catalog.current_setting(name, true) as value
  where value is not null`;
const APPLY = `select pg_catalog.set_config(key, value, false) from pg_catalog.json_each_text($1::text::json)`;

/** A lesser role may not be allowed to make the other settings. */
const rankOf = (name: string): number => ["session_authorization", "role"].indexOf(name);

const changes = (from: Values, to: Values): Values =>
  Object.fromEntries(
    Object.entries(to)
      .filter(([name, value]) => from[name] !== value)
      .sort(([a], [b]) => rankOf(a) - rankOf(b)),
  );

const ask = (session: Session, text: string, value: unknown): Promise<Record<string, unknown>[]> =>
  runAs(undefined, () => session.sql.unsafe(text, [JSON.stringify(value)]).execute());

/** What one job has `SET`. It is read back from the connection that ran it, and put on each other that the job uses. */
export class JobSettings {
  /** Settles once all that has been set so far is known. */
  reading: Promise<unknown> | undefined;
  private readonly values: Values = {};
  private readonly copies = new WeakMap<Session, Copy>();
  /** Its settings could not be read, so no other connection can stand in for it. */
  private onlyOn: Session | undefined;

  /** For a query that sets or resets. */
  note(session: Session, query: Query): void {
    const unread = (this.copyOn(session).unread ??= new Set());
    const texts = (query.parts ?? [query]).flatMap(({ text, parameters }) => [text, ...parameters]);
    for (const text of texts.filter((each) => typeof each === "string"))
      for (const [name] of text.toLowerCase().replaceAll('"', "").matchAll(UNLISTED))
        unread.add(name.replace(/\s+/, "_"));
  }

  /** Call it as the job lets go of a connection that it had to itself. Undefined if there is nothing to read. */
  readFrom(session: Session): Promise<void> | undefined {
    const copy = this.copies.get(session);
    if (!copy?.unread) return undefined;
    const names = [...copy.unread, ...Object.keys(copy.values)];
    copy.unread = undefined;
    const read = ask(session, READ, names)
      .then(([row]) => {
        const now = JSON.parse(row?.text as string) as Values;
        Object.assign(this.values, changes(copy.values, now));
        copy.values = now;
      })
      .catch(() => {
        this.onlyOn = session;
        session.pinned = true;
      });
    this.reading = Promise.all([this.reading, read]);
    return read;
  }

  async applyTo(session: Session): Promise<void> {
    if (this.onlyOn && this.onlyOn !== session) throw sessionLost();
    const copy = this.copyOn(session);
    const [before, missing] = [copy.values, changes(copy.values, this.values)];
    if (Object.keys(missing).length > 0) {
      session.spent = true;
      copy.values = { ...before, ...missing };
      copy.applied = ask(session, APPLY, missing);
      copy.applied.catch(() => (copy.values = before));
    }
    await copy.applied;
  }

  private copyOn(session: Session): Copy {
    const copy = this.copies.get(session) ?? { values: {} };
    this.copies.set(session, copy);
    return copy;
  }
}
