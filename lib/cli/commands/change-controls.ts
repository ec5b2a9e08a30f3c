import type * as z from "zod";
import { poolPatchSchema } from "../../features/nodes/model/nodes";
import { enginePatchSchema } from "../../features/queues/model/controls";
import { queuePatchSchema } from "../../features/queues/model/queues";
import { taskPatchSchema } from "../../features/queues/model/tasks";
import type { ControlPatch } from "../../model/api/control-patch";
import { CONTROLS, formatControl, isLimit, type Control, type ControlKind } from "../../model/controls";
import { messageOf, SignalboxError } from "../../model/errors";
import { inLabels } from "../../model/field-labels";
import { readDuration } from "../../model/typed-input";
import { validate } from "../../model/validate";
import { changeControls, type ControlChange } from "../../server/change-controls";
import { numberOf, type DatabaseFlags } from "../flags";
import { print } from "../print";
import { callAs, withDatabase } from "../with-database";

const PATCHES: Record<ControlKind, z.ZodType<ControlPatch>> = {
  queue: queuePatchSchema,
  task: taskPatchSchema,
  pool: poolPatchSchema,
  engine: enginePatchSchema,
};

function describe({ setting, before, after }: ControlChange): string {
  const [was, now] = [formatControl(before), formatControl(after)];
  return `${setting} is ${now}${was === now ? ", as before" : ` (was ${was})`}`;
}

const FLAGS = [
  { label: "--rate-limit (starts)", names: ["rateLimit.max"] },
  { label: "--rate-limit (span)", names: ["rateLimit.per"] },
  { label: "--max-running", names: ["maxRunning"] },
  ...["prefetch", "concurrency", "burst"].map((name) => ({ label: `--${name}`, names: [name] })),
];

function readPatch(kind: ControlKind, patch: object): ControlPatch {
  try {
    return validate(PATCHES[kind], patch);
  } catch (error) {
    throw new SignalboxError("invalid", inLabels(messageOf(error), FLAGS).message);
  }
}

function change(kind: ControlKind, name: string, patch: object, flags: DatabaseFlags): Promise<void> {
  const body = readPatch(kind, patch);
  return withDatabase(flags, async (sql) => {
    const changes = await changeControls({ ...callAs(sql, `${kind}.change`, name), body }, kind, name);
    const subject = kind === "engine" ? "" : `${kind} ${name}: `;
    if (body.paused !== undefined) print([`${body.paused ? "Paused" : "Resumed"} ${kind} ${name}`]);
    print(changes.map((each) => subject + describe(each)));
  });
}

function valueOf(setting: Control, text: string): unknown {
  if (text === "none" && isLimit(setting)) return null;
  if (setting !== "rateLimit") return numberOf(text);
  const [, max, per] = /^([^/]+)\/([^/]+)$/.exec(text) ?? [];
  if (!max || !per)
    throw new SignalboxError("invalid", "--rate-limit: expected starts and a span, such as 100/1s, or none");
  return { max: numberOf(max), per: readDuration(/^[a-z]+$/i.test(per) ? `1${per}` : per, "--rate-limit") };
}

export function set(
  kind: ControlKind,
  name: string,
  flags: DatabaseFlags & Partial<Record<Control, string>>,
): Promise<void> {
  const given = CONTROLS[kind].flatMap((setting) => {
    const text = flags[setting];
    return text === undefined ? [] : [[setting, valueOf(setting, text)]];
  });
  if (given.length === 0)
    throw new SignalboxError(
      "invalid",
      `Nothing to set. Give one of ${CONTROLS[kind].join(", ")}: see --help.`,
    );
  return change(kind, name, Object.fromEntries(given), flags);
}

/** A setting may be spelt as its flag is. With none named, all are reset. */
export function reset(
  kind: ControlKind,
  name: string,
  settings: string[],
  flags: DatabaseFlags,
): Promise<void> {
  const named = settings.map((text) => text.replace(/-(\w)/g, (_, letter: string) => letter.toUpperCase()));
  return change(kind, name, { reset: named.length > 0 ? named : CONTROLS[kind] }, flags);
}

export function setPaused(
  kind: "queue" | "task",
  name: string,
  paused: boolean,
  flags: DatabaseFlags,
): Promise<void> {
  return change(kind, name, { paused }, flags);
}
