import * as z from "zod";
import { oneOf, timeSchema } from "../../../model/api/common";
import { durationMs, strictObject } from "../../../model/validate";
import { TOKEN_ROLES } from "./session";
import { actorNameSchema } from "./users";

export const tokenSchema = z.object({
  id: z.string(),
  /** Null for the token of a sign-in link. */
  name: z.string().nullable(),
  role: z.enum(TOKEN_ROLES),
  createdBy: z.string(),
  createdAt: timeSchema,
  expiresAt: timeSchema.nullable(),
  expired: z.boolean(),
  /** To within a minute. */
  lastUsedAt: timeSchema.nullable(),
});
export type Token = z.infer<typeof tokenSchema>;

export const newTokenSchema = strictObject({
  /** Identifies the token. The audit log shows its actions as those of `token:<name>`. */
  name: actorNameSchema,
  /** What the token may do. `enqueue` may only enqueue jobs, send messages and report check-ins. */
  role: oneOf(TOKEN_ROLES),
  /**
   * How long the token works.
   * @default for ever
   */
  expiresIn: durationMs("1s", "3650d").nullish(),
});

/** The only reply that holds the token itself. */
export const createdTokenSchema = tokenSchema.extend({ token: z.string() });
export type CreatedToken = z.infer<typeof createdTokenSchema>;
