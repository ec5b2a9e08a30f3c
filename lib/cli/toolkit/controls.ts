import type * as z from "zod";
import type { Change } from "../../model/api/common";
import type { ControlPatch } from "../../model/api/control-patch";
import type { Signed } from "../../model/api/signature";
import {
  CONTROLS,
  formatControl,
  isLimit,
  type Control,
  type ControlKind,
  type ControlValue,
} from "../../model/config/controls";
import { messageOf, SignalboxError } from "../../model/errors";
import { inLabels } from "../../model/text/field-labels";
import { readDuration } from "../../model/text/typed-input";
import type { ControlChange } from "../../server/change-controls";
import type { Audit } from "../../server/route";
import type { AddCommand } from "./command";
import { numberOf } from "./flags";
import type { BaseContext } from "./local-api";
import { print } from "./print";

// The commands that override a setting of the config. A route's reply lacks the value before, so they call none.

export type ControlFlags = Partial<Record<Control | "perKey", string>>;
type Prepared = Promise<(context: BaseContext) => Promise<void>>;

/** A kind of thing that has settings, and the schema of its route's PATCH. */
export interface Controlled {
  kind: ControlKind;
  schema(): Promise<z.ZodType<ControlPatch>>;
}

export function withConfig(text: string | number, change: Change | null, configured: ControlValue): string {
  return change ? `${text} (config: ${formatControl(configured)})` : String(text);
}

function describe({ setting, before, after }: ControlChange): string {
  const [was, now] = [formatControl(before), formatControl(after)];
  return `${setting} is ${now}${was === now ? ", as before" : ` (was ${was})`}`;
}

const FLAGS = [
  { label: "--rate-limit (starts)", names: ["rateLimit.max"] },
  { label: "--rate-limit (span)", names: ["rateLimit.per"] },
  { label: "--per-key", names: ["rateLimit.perKey"] },
  { label: "--max-running", names: ["maxRunning"] },
  { label: "--max-growth-mb", names: ["maxGrowthMb"] },
  ...["prefetch", "concurrency", "burst", "io"].map((name) => ({ label: `--${name}`, names: [name] })),
];

async function readPatch({ schema }: Controlled, patch: object): Promise<ControlPatch> {
  const [{ validate }, loaded] = await Promise.all([import("../../model/validate"), schema()]);
  try {
    return validate(loaded, patch);
  } catch (error) {
    throw new SignalboxError("invalid", inLabels(messageOf(error), FLAGS).message);
  }
}

export async function change(of: Controlled, name: string, patch: object): Prepared {
  const [{ kind }, body] = [of, await readPatch(of, patch)];
  const { changeControls } = await import("../../server/change-controls");
  const { writeAudit } = await import("../../server/audit/write-audit");
  return async ({ sql, actor }) => {
    const audit: Audit = (tx, note) =>
      writeAudit(tx, { action: `${kind}.change`, target: name, ...note, actor });
    audit.skip = (): void => {};
    const changes = await changeControls({ sql, actor, audit, body }, kind, name);
    const subject = kind === "engine" ? "" : `${kind} ${name}: `;
    if (body.paused !== undefined) print([`${body.paused ? "Paused" : "Resumed"} ${kind} ${name}`]);
    print(changes.map((each) => subject + describe(each)));
  };
}

const flagOf = (text?: string): unknown => (text === "true" ? true : text === "false" ? false : text);

function valueOf(setting: Control, text: string, { perKey }: ControlFlags): unknown {
  if (text === "none" && isLimit(setting)) return null;
  if (setting === "io") return flagOf(text);
  if (setting !== "rateLimit") return numberOf(text);
  const [, max, per] = /^([^/]+)\/([^/]+)$/.exec(text) ?? [];
  if (!max || !per)
    throw new SignalboxError("invalid", "--rate-limit: expected starts and a span, such as 100/1s, or none");
  return {
    max: numberOf(max),
    per: readDuration(/^[a-z]+$/i.test(per) ? `1${per}` : per, "--rate-limit"),
    perKey: flagOf(perKey),
  };
}

export function set(of: Controlled, name: string, flags: ControlFlags): Prepared {
  if (flags.perKey !== undefined && (flags.rateLimit ?? "none") === "none")
    throw new SignalboxError("invalid", "--per-key: needs a --rate-limit, such as 2/1s");
  const settings = CONTROLS[of.kind];
  const given = settings.flatMap((setting) => {
    const text = flags[setting];
    return text === undefined ? [] : [[setting, valueOf(setting, text, flags)]];
  });
  if (given.length > 0) return change(of, name, Object.fromEntries(given));
  throw new SignalboxError("invalid", `Nothing to set. Give one of ${settings.join(", ")}: see --help.`);
}

/** A setting may be spelt as its flag is. With none named, all are reset. */
export function addReset<Routes extends readonly Signed[]>(
  command: AddCommand<Routes>,
  of: Controlled,
): void {
  const all = CONTROLS[of.kind];
  command("reset <name> [settings...]", `go back to the config's ${all.join(", ")}, or some of them`).prepare(
    (name: string, settings: string[]) => {
      const named = settings.map((text) =>
        text.replace(/-(\w)/g, (_, letter: string) => letter.toUpperCase()),
      );
      return change(of, name, { reset: named.length > 0 ? named : all });
    },
  );
}
