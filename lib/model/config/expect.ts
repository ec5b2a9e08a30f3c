import * as z from "zod";
import type { Duration } from "../duration";
import { durationMs, strictObject } from "../validate";

/** How often work must succeed. `grace` is how late it may be: by default a tenth of `every`, and none for `by`. */
export type Expect =
  | { every: Duration; grace?: Duration; by?: undefined; timezone?: undefined }
  | { by: string; timezone?: string; grace?: Duration; every?: undefined };

/** The same once parsed, in milliseconds. */
export type ExpectSettings =
  { every: number; grace: number } | { by: string; timezone: string; grace: number };

const HINT = 'expected { every: "1d" } or { by: "0 6 * * *", timezone: "Europe/Paris" }';

/** Work that starts on a schedule ends a little earlier or later each time, and an hour later when the clocks go back. */
function defaultGrace(every: number): number {
  return Math.round(Math.min(Math.max(every / 10, 1000), 2 * 3_600_000));
}

const fieldsSchema = strictObject({
  /** The longest time between two successes. Give either this or `by`. */
  every: durationMs("100ms", "3650d").optional(),
  /**
   * A cron line of deadlines. Each needs a success since the one before it. It follows clock changes as a schedule
   * does.
   */
  by: z.string({ error: 'expected a cron line, such as "0 6 * * *"' }).optional(),
  /**
   * The time zone of `by`.
   * @default `UTC`
   */
  timezone: z.string({ error: 'expected a time zone, such as "Europe/Paris"' }).optional(),
  /**
   * How late a success may be. With `by` the default is none. With `every` it is a tenth, from 1 s to 2 h, so that a
   * daily job may take longer than it did yesterday.
   */
  grace: durationMs(0, "30d").optional(),
});

/** lib/features/expectations checks the cron line and the zone. */
export const expectSchema = z
  .custom<z.input<typeof fieldsSchema>>(
    (value) => typeof value === "object" && value !== null && !Array.isArray(value),
    HINT,
  )
  .pipe(fieldsSchema)
  .transform(({ every, by, timezone, grace }, context): ExpectSettings => {
    function refuse(message: string, path: string[] = []): never {
      context.addIssue({ code: "custom", message, path });
      return z.NEVER;
    }
    if (every === undefined)
      return by === undefined ? refuse(HINT) : { by, timezone: timezone ?? "UTC", grace: grace ?? 0 };
    if (by !== undefined) return refuse("takes either every or by, not both");
    if (timezone !== undefined)
      return refuse("goes only with by, since every is a span of time", ["timezone"]);
    return { every, grace: grace ?? defaultGrace(every) };
  });
