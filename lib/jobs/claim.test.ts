import { expect, onTestFinished, test } from "vitest";
import { createTestDatabase } from "../testing/database";
import { claimJobs } from "./claim";
import { scanLanes } from "./lanes";

test.each(["empty", "bloated"])(
  "a claim reads few rows of a backlog, by the statistics of a table that was %s",
  async (kind) => {
    const { sql, drop } = await createTestDatabase();
    onTestFinished(drop);
    const fill = () =>
      sql`insert into signalbox.job (task, queue, state, payload) select 't', 'q', 'ready', '{}' from generate_series(1, 20000)`;
    await sql`alter table signalbox.job set (autovacuum_enabled = false)`;
    if (kind === "bloated") await fill().then(() => sql`delete from signalbox.job`);
    await sql`vacuum analyze signalbox.job`;
    await fill();
    await sql`
    insert into signalbox.node (id, name, host, pid, version, code_version, state, lease_until, declares, status)
    values (1, 'n', 'h', 1, '', '', 'running', now() + '1 h', '{}', '{}')`;

    await sql.begin(async (tx) => {
      const rowsRead = async () =>
        Number(
          (
            await tx`select seq_tup_read + idx_tup_fetch as rows from pg_stat_xact_user_tables where relname = 'job'`
          )[0].rows,
        );
      const before = await rowsRead();
      for (let claim = 1; claim <= 8; claim++) {
        const [lane] = await scanLanes(tx, 10);
        expect(
          await claimJobs(tx, "1", String(claim), [{ ...lane, count: 5, worstPriority: 0 }]),
        ).toHaveLength(5);
      }
      expect((await rowsRead()) - before).toBeLessThan(1000);
    });
  },
);
