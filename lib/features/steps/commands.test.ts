import { afterAll, beforeAll, expect, test } from "vitest";
import { runCli } from "../../test-support/cli";
import { openStepsDesk, type StepsDesk } from "../../test-support/steps-desk";

const CONFIG = `
export default { lease: "6s", tasks: [{ name: "order", async run(p, { step }) {
  await step("charge", () => act(p, "charge", { id: "ch_1" }), { undo: () => act(p, "refund") });
  await step("mail", () => act(p, "mail"));
  return await step.receive("paid", { key: "paid" });
} }] };`;

let desk: StepsDesk;
beforeAll(async () => void (desk = await openStepsDesk(CONFIG)));
afterAll(() => desk.stop());

const cli = async (...command) =>
  (await runCli(command, { databaseUrl: desk.url, project: desk.project })).stdout;

test(
  "commands list a job's steps, kill it with its undo, preview its rerun and answer its wait",
  { tags: ["slow"] },
  async () => {
    const { id, did } = await desk.start("order");
    await desk.job(id, "parked");
    expect(await cli("steps", "list", id)).toMatch(
      /charge +step +completed .*ch_1.*\n.*\npaid +receive +waiting .* paid/,
    );
    await cli("kill", id, "--undo");
    await desk.undone(id);
    expect(await cli("rerun", id, "--dry-run")).toContain(
      "It keeps 1 step (mail). It runs 2 steps (charge and paid) again.",
    );

    const rerun = JSON.parse(await cli("rerun", id, "--from-step", "mail", "--json"));
    await desk.job(rerun.id, "parked");
    await cli("steps", "end-wait", rerun.id, "paid", '{"amount":12}');
    expect((await desk.job(rerun.id)).result).toEqual({ data: { amount: 12 } });
    expect(did()).toEqual(["charge", "mail", "refund", "charge", "mail"]);
  },
);
