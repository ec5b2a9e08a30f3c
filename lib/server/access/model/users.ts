import * as z from "zod";
import { booleanParam, oneOf, timeSchema } from "../../../model/api/common";
import { expectedSchema } from "../../../model/api/expected";
import { isDotSegment } from "../../../model/api/url";
import { nameSchema, strictObject } from "../../../model/validate";
import { isBuiltInActor } from "./actors";
import { passwordSchema, ROLES } from "./session";

/** A name that appears as an actor. The colon is kept for `token:deploy` and the like, so nobody can pose as one. */
export const actorNameSchema = nameSchema
  .refine((name) => !/[:\p{Control}\p{Format}]/u.test(name), "cannot hold a colon or a control character")
  .refine((name) => name === name.trim(), "cannot start or end with a space")
  .refine((name) => !isDotSegment(name), "cannot be only dots");

export const userSchema = z.object({
  name: z.string(),
  role: z.enum(ROLES),
  /** Without one, the user can come only through single sign-on. */
  hasPassword: z.boolean(),
  sessions: z.number(),
  createdAt: timeSchema,
  /** To within a minute. */
  lastSeenAt: timeSchema.nullable(),
});
export type User = z.infer<typeof userSchema>;

export const newUserSchema = strictObject({
  /** The user's name. Case is ignored, and it cannot be that of a built-in actor, such as `admin`. */
  name: actorNameSchema.refine(
    (name) => !isBuiltInActor(name),
    "is one that Signalbox itself acts under in the audit log. Use the person's own name",
  ),
  /** What the user may do. */
  role: oneOf(ROLES),
  /** At least 12 characters. Without one, the user can come only through single sign-on. */
  password: passwordSchema.optional(),
});
export type NewUser = z.output<typeof newUserSchema>;

/** A new password, or null for none, ends the user's sessions. */
export const userPatchSchema = strictObject({
  /** The new role. */
  role: oneOf(ROLES).optional(),
  /** A new password, of at least 12 characters. Null removes it. */
  password: passwordSchema.nullish(),
  /** The `role` that you read. If it has changed since, the reply is 409. */
  expected: expectedSchema(["role"]),
}).refine(
  ({ role, password }) => role !== undefined || password !== undefined,
  "expected a role or a password",
);
export type UserPatch = z.output<typeof userPatchSchema>;

/** `force` allows a change that leaves no admin among the users. */
export const forceQuerySchema = strictObject({
  /** Goes ahead even if no admin would be left. */
  force: booleanParam.default(false),
});

/** GET /access: the settings that are fixed by the config and the console's environment. */
export const accessViewSchema = z.object({
  /** The built-in words that make a key a secret's name. */
  secretWords: z.array(z.string()),
  redact: z.array(z.string()),
  reveal: z.array(z.string()),
  sessionLifetimeMs: z.number(),
  sso: z.object({ header: z.string(), defaultRole: z.enum(ROLES).nullable() }).nullable(),
});
export type AccessView = z.infer<typeof accessViewSchema>;
