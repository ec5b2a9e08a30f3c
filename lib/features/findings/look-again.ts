import type { Sql } from "../../../db/connection";
import { readCatalogue } from "../../config/catalogue";
import type { Observation } from "./detector";
import { detectors } from "./detectors";
import { createLook } from "./look";
import type { StoredFinding } from "./stored-finding";
import { firstState, type WatchState } from "./watch-state";

/** A finding's cause as it is now, if its detector still sees it. Nothing is stored. */
export async function lookAgain(sql: Sql, finding: StoredFinding): Promise<Observation | undefined> {
  const [settings, [row]] = await Promise.all([
    readCatalogue(sql),
    sql<[{ now: Date; state: WatchState | null }]>`select now(), (select state from signalbox.finding_watch)`,
  ]);
  const now = row.now.getTime();
  const { memory, watchedSince } = { ...firstState(), ...row.state };
  const watchedMs = now - watchedSince;
  const look = createLook({
    sql,
    now,
    settings,
    watchedMs,
    memory,
    preview: true,
    open: [finding],
    explained: [],
  });
  const seen = await detectors.find(({ kind }) => kind === finding.kind)?.detect(look);
  return seen?.find(({ cause }) => cause === finding.cause);
}
