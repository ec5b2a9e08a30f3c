// Changes that reach 20,000 subscriptions at once, beside editing each of them through the API.
import { importSubscriptions } from "../lib/features/subscriptions";
import { createTestDatabase } from "../lib/test-support/database";
import { startLocalConsole } from "../lib/test-support/local-console";
import { timed } from "./support/measure";
import { printTable, setting, whole } from "./support/report";

const COUNT = setting("SUBSCRIPTIONS", 20_000);
const ONE_BY_ONE = 100;
const CRONS = 1440;
const PATH = "/shared-schedules/monthly";

const { sql, url, drop } = await createTestDatabase();
const { api, stop } = await startLocalConsole(url);
try {
  await api.post("/calendars", { name: "office" });
  await api.post("/shared-schedules", {
    name: "monthly",
    cron: "0 9 L * *",
    calendar: "office",
    onHoliday: "before",
  });
  const rows = Array.from({ length: COUNT }, (_, index) => `r${index},monthly,report,file,r/,1d`);
  await importSubscriptions(sql, Buffer.from(["name,schedule,task,type,to,spread", ...rows].join("\n")), {
    actor: "bench",
  });
  await sql`analyze`;

  const times: [string, number][] = [];
  const measure = async (name: string, work: () => Promise<unknown>): Promise<number> =>
    times.push([name, await timed(work)]);
  const closeNextRun = async (): Promise<unknown> => {
    const [{ date }] = await sql<
      [{ date: string }]
    >`select min(next_due_at)::date::text as date from signalbox.subscription`;
    return api.patch("/calendars/office", { holidays: [date] });
  };
  const edit = { cron: "0 7 L * *", timezone: "Europe/London" };
  await measure("Preview an edit of their shared schedule", () => api.patch(PATH, { ...edit, dryRun: true }));
  await measure("Edit it", () => api.patch(PATH, edit));
  await measure("Pause it", () => api.post(`${PATH}/pause`));
  await measure("Resume it", () => api.post(`${PATH}/resume`));
  await measure("Add a holiday that moves them all", closeNextRun);

  await sql`update signalbox.subscription set next_due_at = date_trunc('second', now())`;
  await api.patch(PATH, { cron: "0 8 L * *" });
  await measure("Pause it while each has a delivery waiting", () => api.post(`${PATH}/pause`));
  await measure("Resume it, and restart those", () => api.post(`${PATH}/resume`));

  await sql`update signalbox.subscription set schedule = null, cron = format('%s %s L * *', id % 60, id % ${CRONS}::int / 60)`;
  await measure(`Add a holiday, when they have ${whole(CRONS)} crons of their own`, closeNextRun);

  const each = await timed(async () => {
    for (let id = 1; id <= ONE_BY_ONE; id++) await api.patch(`/subscriptions/${id}`, { cron: "0 6 1 * *" });
  });
  const all = (each / ONE_BY_ONE) * COUNT;
  printTable(
    [`${whole(COUNT)} subscriptions`, "ms", "Times as fast as one by one"],
    times.map(([name, ms]) => [name, whole(ms), whole(all / ms)]),
  );
  console.log(`One by one is ${whole(all)} ms, scaled up from ${ONE_BY_ONE} edits.`);
} finally {
  await stop();
  await drop();
}
