import * as z from "zod";

const shownList = z.union([z.string(), z.array(z.string())]);
export const shown = z.object({
  type: z.literal("email"),
  to: shownList,
  subject: z.string().optional(),
  cc: shownList.optional(),
  bcc: shownList.optional(),
  replyTo: shownList.optional(),
  body: z.string().optional(),
});
export type EmailDestination = z.output<typeof shown>;
