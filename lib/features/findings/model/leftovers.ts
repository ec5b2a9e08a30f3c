import * as z from "zod";
import { changeSchema } from "../../../model/api/common";
import { groupBy } from "../../../model/group-by";
import { sumOf } from "../../../model/lists";
import { sentences } from "../../../model/text/effects";
import { counted, listed } from "../../../model/text/words";
import { BULK_TARGETS } from "../../../server/bulk/model/api";

/** The jobs of one task, or the deliveries of one subscription, that ended in one way and have not been rerun. */
const groupSchema = z.object({
  target: z.enum(BULK_TARGETS),
  name: z.string(),
  state: z.enum(["failed", "killed", "cancelled", "missed"]),
  count: z.number(),
  href: z.string(),
});
export type LeftGroup = z.infer<typeof groupSchema>;

/** A pause or a hold that began during the incident and still stands, with the jobs that wait for it. */
const heldSchema = changeSchema.extend({
  type: z.enum(["task", "queue", "rule"]),
  name: z.string(),
  count: z.number(),
  capped: z.boolean(),
  href: z.string(),
});
export type Held = z.infer<typeof heldSchema>;

export const leftoversSchema = z.object({
  /** "12 jobs of send-mail are still failed." */
  summary: z.string(),
  /** Of `groups` and `held` together. */
  count: z.number(),
  /** There may be more than were counted. */
  capped: z.boolean(),
  /** The largest first. */
  groups: z.array(groupSchema),
  held: z.array(heldSchema),
});
export type Leftovers = z.infer<typeof leftoversSchema>;

export const NOUNS = { jobs: "job", deliveries: "delivery" } as const;

export function holdPhrase({ type, name }: Pick<Held, "type" | "name">): string {
  return `${type} ${name} is still ${type === "rule" ? "on hold" : "paused"}`;
}

export function summariseLeftovers(
  groups: readonly LeftGroup[],
  capped: boolean,
  held: readonly Held[],
): string {
  const ended = groupBy(groups, ({ target, state }) => target + state).map((alike) => {
    const [{ target, state }] = alike;
    const count = sumOf(alike, (group) => group.count);
    const [are, were, have] = count === 1 ? ["is", "was", "has"] : ["are", "were", "have"];
    const fate = state === "failed" ? `${are} still failed` : `${were} ${state}, and ${have} not been rerun`;
    return `${counted(count, NOUNS[target], capped)} of ${listed(alike.map(({ name }) => name))} ${fate}`;
  });
  const holds = held.map(
    (hold) =>
      `${holdPhrase(hold)}, ${hold.count > 0 ? `and holds ${counted(hold.count, "job", hold.capped)}` : "so the cause may not be mended"}`,
  );
  return sentences(...ended, ...holds);
}

/** How often an open console counts leftovers again, when neither a closing nor its operator has changed them. */
export const RECOUNT_MS = 30_000;
