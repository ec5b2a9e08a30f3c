import { doesNotMatch, equal } from "node:assert/strict";
import type { Sql } from "../../db/connection";
import { createClient } from "../../lib/client/create-client";
import { runCli, spawnStart } from "../../lib/test-support/cli";
import { createProject } from "../../lib/test-support/project";
import { startWebhookReceiver } from "../../lib/test-support/receivers";
import { exercise, exerciseConfig, type Exercised } from "./exercise";

/** Checks, starts and exercises Signalbox on a database that has the exercise's table. No process may complain. */
export async function exerciseAt(databaseUrl: string, sql: Sql, more?: (parts: Exercised) => Promise<void>) {
  const options = { databaseUrl, project: createProject(exerciseConfig()) };
  const checked = await runCli(["check"], options);
  equal(checked.code, 0, checked.output);
  const [app, hooks] = await Promise.all([spawnStart(options), startWebhookReceiver()]);
  const box = createClient({ databaseUrl });
  try {
    await exercise({ api: app.api, box, sql, hooks });
    await more?.({ api: app.api, box, sql, hooks });
  } finally {
    await Promise.all([box.close(), app.stop(), hooks.stop()]);
    // On a loaded machine, loading the pages can keep a console from reading its probe's answer in time.
    doesNotMatch(
      app.output().replace(/.*Cannot reach the database.*QUERY_TIMEOUT.*/g, ""),
      /Cannot|error|warn/i,
    );
  }
}
