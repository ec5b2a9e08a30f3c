import { expect, onTestFinished, test } from "vitest";
import { createEngine } from "../../../test-support/engine";
import { findingsApi } from "../../../test-support/findings-api";
import { startLocalConsole } from "../../../test-support/local-console";
import { NEW_YEAR } from "../../../test-support/report-desk";
import { reportConfig } from "../../../test-support/report-project";
import { until } from "../../../test-support/until";
import { stopDroppedSchedules } from "./dropped-schedules";

const config = (...names) =>
  reportConfig(
    {},
    {
      findings: { interval: "200ms" },
      schedules: names.map((name) => ({ name, cron: NEW_YEAR, task: "report" })),
    },
  );

test("a schedule that a deploy drops stays, flagged, until it comes back or someone removes it", async () => {
  const engine = await createEngine(config("Kept", "Gone", "Back"));
  onTestFinished(() => engine.stop());
  const [old, server] = await Promise.all([engine.startNode(), startLocalConsole(engine.url)]);
  onTestFinished(() => server.stop());
  const { api } = server;
  const findings = findingsApi(api);
  const named = async (name) => (await api.get(`/subscriptions?name=${name}`)).items[0];
  const audited = async (action) =>
    (await api.get(`/audit?action=subscription.${action}`)).items.map(({ detail }) => detail.name).sort();
  const deploy = (...names) => (
    engine.project.write({ "signalbox.config.ts": config(...names) }),
    engine.startNode()
  );

  // While a node of the deploy before runs, it has them.
  const next = await deploy("Kept");
  expect((await named("Gone")).dropped).toBe(false);
  await expect(api.delete(`/subscriptions/${(await named("Gone")).id}`)).rejects.toThrow(
    "config's schedules",
  );
  await Promise.all([old.stop(), next.stop()]);
  expect((await named("Kept")).dropped).toBe(false);

  await engine.startNode();
  await until("both are audited", async () => (await audited("drop")).join() === "Back,Gone");
  await engine.sql`update signalbox.subscription set declared_at = now() - interval '1 hour'`;
  await stopDroppedSchedules(engine.sql);
  expect(await named("Gone")).toMatchObject({ dropped: true, nextRunAt: null, nextDueAt: null });
  expect(await named("Kept")).toMatchObject({ dropped: false, nextRunAt: expect.any(String) });

  const gone = await findings.raised("did-not-run", /schedule Gone/);
  const back = await findings.raised("did-not-run", /schedule Back/);
  await findings.apply(gone, "remove-schedule");
  await deploy("Kept", "Back");
  await Promise.all([gone, back].map(findings.closed));
  expect(await named("Gone")).toBeUndefined();
  expect(await named("Back")).toMatchObject({ dropped: false, nextRunAt: expect.any(String) });
  expect([await audited("delete"), await audited("reinstate")]).toEqual([["Gone"], ["Back"]]);
});
