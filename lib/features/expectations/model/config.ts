import * as z from "zod";
import { checkList } from "../../../model/config/config";
import { expectSchema, type ExpectSettings } from "../../../model/config/expect";
import { nameSchema, strictObject } from "../../../model/validate";
import { cronSchema, timezoneSchema } from "../../subscriptions/model/cron/cron";

const deadlineSchema = z.object({ by: cronSchema, timezone: timezoneSchema });

type Listed = Record<"tasks" | "checkIns", readonly { name: string; expect?: ExpectSettings }[]>;

function check(config: Listed, context: z.RefinementCtx): void {
  checkList(config, "checkIns", context);
  for (const key of ["tasks", "checkIns"] as const) {
    config[key].forEach(({ expect }, index) => {
      const issues = expect && "by" in expect ? deadlineSchema.safeParse(expect).error?.issues : undefined;
      for (const { path, message } of issues ?? [])
        context.addIssue({ code: "custom", path: [key, index, "expect", ...path], message });
    });
  }
}

export const expectationsConfig = {
  keys: {
    /** Work that runs elsewhere, and reports here when it has. */
    checkIns: z
      .array(
        strictObject({
          /** The name that the work reports under. */
          name: nameSchema,
          /** How often it must succeed. If it has not, a `did-not-run` finding opens. */
          expect: expectSchema,
        }),
      )
      .default([]),
  },
  check,
};
