import { afterAll, expect, test } from "vitest";
import { findJobs, untilJobs } from "../../../test-support/jobs";
import { ACTING, openStepsDesk, type StepsDesk } from "../../../test-support/steps-desk";
import { wakeJobs } from "../waits/wake-jobs";

const JOBS = 1000;

const configOf = (handler) => `
export default {
  lease: "6s",
  tasks: [{ name: "order", io: true, retries: 0, async run({ n }, { step }) {
    const one = (name) => step(name, () => (note({ tag: "all" }, name + " " + n), name + n));
    ${handler}
  } }],
};`;

const BEFORE = configOf(`
  const charge = await one("charge");
  await one("audit");
  const [, pack] = await Promise.all([one("weigh"), one("pack")]);
  const mail = await one("mail");
  await step.sleep("cool-off", "3d");
  return [charge, pack, mail, await one("survey")];`);

// "screen" and "review" are new, "audit", "weigh" and "survey" are gone, and "mail" has moved to the front.
const AFTER = configOf(`
  const mail = await one("mail");
  const screen = await one("screen");
  const charge = await one("charge");
  await step.sleep("cool-off", "3d");
  return [mail, screen, charge, await one("pack"), await one("review")];`);

let desk: StepsDesk;
afterAll(() => desk.stop());

test(
  "a deploy adds, removes and reorders steps while 1,000 jobs sleep, and all of them finish rightly",
  { tags: ["slow"] },
  async () => {
    desk = await openStepsDesk(BEFORE);
    const ids = await desk.box.enqueueMany(
      Array.from({ length: JOBS }, (_, n) => ({ task: "order", payload: { n } })),
    );
    await untilJobs(desk.sql, JOBS, { state: "parked" });

    await desk.node.stop();
    desk.project.write({ "signalbox.config.ts": ACTING + AFTER });
    await desk.startNode();
    await desk.sql`update signalbox.step set due_at = now() where kind = 'sleep'`;
    await wakeJobs(desk.sql, ids);
    await untilJobs(desk.sql, JOBS, { state: "completed" });

    const names = ["mail", "screen", "charge", "pack", "review"];
    for (const { payload, result } of await findJobs(desk.sql))
      expect(result).toEqual(names.map((name) => name + payload.n));
    const ran = [...names, "audit", "weigh"].flatMap((name) => ids.map((_, n) => `${name} ${n}`));
    expect(desk.project.read("did-all").trim().split("\n").sort()).toEqual(ran.sort());
  },
);
