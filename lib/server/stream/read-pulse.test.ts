import { expect, onTestFinished, test } from "vitest";
import { createTestDatabase } from "../../test-support/database";
import { countRowsRead } from "../../test-support/rows-read";
import { readPulse } from "./read-pulse";

test("the pulse looks for waiting jobs only once they have stopped changing", async () => {
  const db = await createTestDatabase();
  onTestFinished(() => db.drop());
  const { sql } = db;
  const add = () => sql`
    insert into signalbox.live_job (task, queue, state, payload)
    select 'greet', 'default', 'ready', '{}' from generate_series(1, 5000)`;
  const pulseAfter = (last) => countRowsRead(sql, (tx) => readPulse(tx, [], last));

  const idle = await readPulse(sql);
  await add();
  const changed = await readPulse(sql, [], idle);
  await add();
  await sql`analyze signalbox.live_job`;
  const changing = await pulseAfter(changed);
  const settled = await pulseAfter(changing.reply);
  const later = await pulseAfter(settled.reply);
  expect([idle, changing.reply, settled.reply, later.reply].map(({ busy }) => busy)).toEqual([
    false,
    null,
    true,
    true,
  ]);
  expect(changing.read).toBeLessThan(settled.read);
  expect(later.read).toBe(changing.read);
});
