import { isDeepStrictEqual } from "node:util";
import { transaction, type Queryable } from "../../db/connection";
import { readEntries } from "../config/catalogue";
import { clearOverride, lockOverrides, readOverrides, setOverride } from "../config/overrides";
import type { Entry } from "../config/settings";
import type { ControlPatch } from "../model/api/control-patch";
import {
  CONTROLS,
  formatControl,
  isLimit,
  type Control,
  type ControlKind,
  type ControlValue,
} from "../model/config/controls";
import { NEEDS_CONCURRENCY_KEY, storedRateLimit } from "../model/config/settings";
import { SignalboxError } from "../model/errors";
import { isBuiltInTask } from "../model/jobs/built-in";
import { findNamed } from "./find-named";
import { refuseStaleEdit } from "./refuse-stale-edit";
import { type Call } from "./route";

type ControlCall = Pick<Call, "actor" | "audit"> & { sql: Queryable; body: ControlPatch };

export interface ControlChange {
  setting: Control;
  before: ControlValue;
  after: ControlValue;
}

export function configuredValue({ settings }: Entry, setting: Control): ControlValue {
  return (settings as Partial<Record<Control, ControlValue>>)[setting] ?? (setting === "io" ? false : null);
}

/** A rate limit that does not say `perKey` keeps that of the one it replaces. */
function withScope(asked: ControlValue, replaced: ControlValue, { settings }: Entry): ControlValue {
  if (asked === null || typeof asked !== "object") return asked;
  const hasKeys = "concurrencyKey" in Object(settings);
  if (asked.perKey && !hasKeys)
    throw new SignalboxError("invalid", `rateLimit.perKey: ${NEEDS_CONCURRENCY_KEY}`);
  const was = hasKeys && typeof replaced === "object" && replaced?.perKey;
  return storedRateLimit({ ...asked, perKey: asked.perKey ?? was });
}

/** As the audit log has them: `queue.set-rate-limit`, `engine.reset-max-running`. */
function actionOf(kind: ControlKind, setting: Control, reset: boolean): string {
  if (setting === "workers" && !reset) return "pool.resize";
  return `${kind}.${reset ? "reset" : "set"}-${setting.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
}

/** Pauses, sets, lifts and resets, all or none, with an audit row for each setting. */
export function changeControls(call: ControlCall, kind: ControlKind, name: string): Promise<ControlChange[]> {
  const { sql, body, actor, audit } = call;
  return transaction(sql, async (tx) => {
    await lockOverrides(tx);
    const [entries, overrides] = await Promise.all([readEntries(tx), readOverrides(tx)]);
    const known = entries.filter(
      (each) => each.kind === kind && !(kind === "task" && isBuiltInTask(each.name)),
    );
    const entry = findNamed(kind, name, known);
    const own = overrides.filter((each) => each.kind === kind && each.name === name);

    const changes = CONTROLS[kind].flatMap((setting) => {
      const asked = body[setting];
      // Only a limit can be absent, so null for any other setting asks for the config's value.
      const reset = Boolean(body.reset?.includes(setting)) || (asked === null && !isLimit(setting));
      if (asked === undefined && !reset) return [];
      const configured = configuredValue(entry, setting);
      const stored = own.find((each) => each.setting === setting);
      const before = stored ? (stored.value as ControlValue) : configured;
      const after = reset ? configured : withScope(asked ?? null, before ?? configured, entry);
      return [{ setting, before, after, configured, reset, by: stored?.changedBy }];
    });
    refuseStaleEdit(
      body.expected,
      changes.map((change) => ({ ...change, field: change.setting, shown: formatControl(change.before) })),
    );

    if (body.paused !== undefined) {
      const key = { kind, name, setting: "paused" };
      const before = own.some(({ setting, value }) => setting === "paused" && value === true);
      // Pausing twice keeps who paused it first, and since when.
      if (body.paused !== before) await (before ? clearOverride(tx, key) : setOverride(tx, key, true, actor));
      const action = `${kind}.${body.paused ? "pause" : "resume"}`;
      await audit(tx, { action, target: name, before: { paused: before }, after: { paused: body.paused } });
    }

    for (const { setting, before, after, configured, reset } of changes) {
      const key = { kind, name, setting };
      // Stored, the config's own value would show no difference today and silently outvote the next deploy.
      await (isDeepStrictEqual(after, configured)
        ? clearOverride(tx, key)
        : setOverride(tx, key, after, actor));
      await audit(tx, {
        action: actionOf(kind, setting, reset),
        target: name,
        before: { [setting]: before },
        after: { [setting]: after },
      });
    }
    return changes.map(({ setting, before, after }) => ({ setting, before, after }));
  });
}
