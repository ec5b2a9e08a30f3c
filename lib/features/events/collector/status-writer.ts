import type { Sql } from "../../../../db/connection";
import { DatabaseClock, monotonic } from "../../../runtime/clock";
import type { CollectorKind } from "../model/collector";
import { HEARTBEAT_MS } from "../model/collector";
import { settleUnclear, type Source } from "../storage/staging";
import type { Collector } from "./collector";

/** Keeps the database's picture of one collector up to date, and the collector's of the database's clock. */
export class StatusWriter {
  readonly id = crypto.randomUUID();
  readonly clock = new DatabaseClock();
  private writtenRevision = -1;
  private writtenAt = -Infinity;
  private clockReadAt = -Infinity;

  constructor(
    private readonly sql: () => Sql,
    private readonly kind: CollectorKind,
    private readonly name: string,
  ) {
    // A guess, which no stored time rests on: any true reading replaces it.
    this.clock.observe(monotonic() - 3_600_000, Date.now(), monotonic() + 3_600_000);
  }

  async source(): Promise<Source> {
    if (monotonic() - this.clockReadAt > 6 * HEARTBEAT_MS) {
      // The first reading may include the time to connect.
      await this.readClock();
      await this.readClock();
      this.clockReadAt = monotonic();
    }
    return { id: this.id, name: this.name, originMs: this.clock.at(0) };
  }

  isBehind(collector: Collector): boolean {
    return collector.revision !== this.writtenRevision;
  }

  /** While it holds events a write is always due, as that is how it hears of a request to flush. */
  isDue(collector: Collector): boolean {
    // An idle client sends no heartbeat, which would keep a connection of the application's open.
    const beat = this.kind !== "client" && monotonic() - this.writtenAt >= HEARTBEAT_MS;
    return beat || !collector.empty || this.isBehind(collector);
  }

  /** The counts are totals, so a write that failed, or that arrived though it seemed to fail, needs no care. */
  async write(collector: Collector, stopped: boolean): Promise<void> {
    const source = await this.source();
    const { counts } = collector;
    if (counts.unclear.size > 0) {
      const fates = await settleUnclear(this.sql(), source, [...counts.unclear.values()]);
      for (const { number, arrived } of fates) counts.clearUp(number, arrived);
    }
    const { revision } = collector;
    const changed = stopped || !collector.empty || revision !== this.writtenRevision;
    const iso = (at: number): string => new Date(source.originMs + at).toISOString();
    const drops = [...counts.drops].map(([cause, each]) => ({ cause, ...each, at: iso(each.at) }));
    const [{ askedAt }] = await this.sql()<[{ askedAt: Date | null }]>`
      with drops as (
        insert into signalbox.event_drop as d (collector_id, cause, count, at, detail)
        select ${this.id}::uuid, * from json_to_recordset(${JSON.stringify(drops)}::text::json)
          as given (cause text, count int8, at timestamptz, detail text)
        on conflict (collector_id, cause) do update set count = excluded.count, at = excluded.at, detail = excluded.detail
        where d.count < excluded.count)
      insert into signalbox.collector as c (id, name, kind, stopped, reported_at, changed_at, settled_below, status)
      values (${this.id}::uuid, ${this.name}, ${this.kind}, ${stopped}::boolean, now(), now(), ${collector.settledBelow}::int8,
        ${JSON.stringify(collector.status(iso))}::text::json)
      on conflict (id) do update set stopped = excluded.stopped, reported_at = now(), status = excluded.status,
        settled_below = excluded.settled_below, changed_at = case when ${changed}::boolean then now() else c.changed_at end
      returning flush_asked_at as "askedAt"`;
    this.writtenRevision = counts.unclear.size > 0 ? -1 : revision;
    this.writtenAt = monotonic();
    if (askedAt) collector.flushOlderThan(askedAt.getTime() - source.originMs);
  }

  private async readClock(): Promise<void> {
    const sentAt = monotonic();
    const [{ ms }] = await this.sql()<[{ ms: number }]>`
      select date_part('epoch', clock_timestamp()) * 1000 as ms`;
    this.clock.observe(sentAt, ms, monotonic());
  }
}
