import * as z from "zod";
import { timeSchema } from "../../../model/api/common";
import { nameSchema, strictObject } from "../../../model/validate";

/** Each of these may do all that those before it may. */
const LADDER = ["viewer", "operator", "admin"] as const;
export type LadderRole = (typeof LADDER)[number];

/** An analyst is off the ladder, and is admitted only where that is said. */
export const ROLES = ["analyst", ...LADDER] as const;
export type Role = (typeof ROLES)[number];

/** A token may also be enqueue-only: it adds jobs, and reads nothing. */
export const TOKEN_ROLES = ["enqueue", ...ROLES] as const;
export type TokenRole = (typeof TOKEN_ROLES)[number];

/** Why a role may not do what needs another, or nothing if it may. Operators may do what needs `enqueue` or `analyst`. */
export function refusalFor(held: TokenRole, needed: TokenRole): string | undefined {
  if (held === needed) return undefined;
  if (held === "enqueue") return "This token can only enqueue jobs.";
  if (held === "analyst")
    return "An analyst can only manage reports, and their own subscriptions and deliveries.";
  const least = needed === "enqueue" || needed === "analyst" ? "operator" : needed;
  if (LADDER.indexOf(held) >= LADDER.indexOf(least)) return undefined;
  return `This needs the role ${least}, and yours is ${held}.`;
}

/** Where an analyst lands. */
export const ANALYST_HOME = "/subscriptions";
const ANALYST_PAGES: readonly string[] = [ANALYST_HOME, "/deliveries", "/reports", "/settings"];

/** The first segments of the API's paths that an analyst reads. The stream tells of no other, and the console asks for none. */
export const ANALYST_RESOURCES: readonly string[] = [
  "subscriptions",
  "deliveries",
  "bulk",
  "reports",
  "calendars",
  "schedules",
  "shared-schedules",
  "session",
  "sessions",
];

/** How the server tells a page the role that it is for, so that its first render shows and requests only what that may. */
export const ROLE_HEADER = "x-signalbox-role";

/** Whether a role may open the page at this path. */
export function mayOpen(role: TokenRole, path: string): boolean {
  return role === "analyst" ? ANALYST_PAGES.includes(path) : role !== "enqueue";
}

/**
 * A page asked for without a session redirects to `/sign-in?next=<path>`. The page posts to POST /session and
 * goes to the reply's `next`. A link with a wrong token lands on `/sign-in?failed=1`.
 */
export const SIGN_IN_PATH = "/sign-in";

/** How the server tells the sign-in page to ask for a password rather than a token. */
export const HAS_USERS_HEADER = "x-signalbox-has-users";

/** For how long a sign-in link works. A session that was opened with it lasts as long as any other. */
export const LINK_LIFETIME_MINUTES = 30;

export const MIN_PASSWORD_LENGTH = 12;
const typedPassword = z
  .string({ error: "expected the password as a string" })
  .max(1000, "is longer than the limit of 1000 characters");
export const passwordSchema = typedPassword.min(
  MIN_PASSWORD_LENGTH,
  `needs at least ${MIN_PASSWORD_LENGTH} characters`,
);

/** POST /session sets the cookie, GET /session says who is signed in, and DELETE /session signs out. */
export const signInSchema = strictObject({
  /** An API token, `SIGNALBOX_TOKEN` or the token of a sign-in link. Give either this, or `name` and `password`. */
  token: z.string({ error: "expected the token as a string" }).optional(),
  /** The user's name. */
  name: nameSchema.optional(),
  /** The user's password. */
  password: typedPassword.optional(),
  /** The page to go to afterwards. The reply has it back as a path within the console. */
  next: z.string().nullish(),
}).refine(
  ({ token, name, password }) =>
    token === undefined ? name !== undefined && password !== undefined : (name ?? password) === undefined,
  "expected either a token, or a name and a password",
);

export const sessionSchema = z.object({
  /** A user's name, `token:<name>`, or `admin` for SIGNALBOX_TOKEN and sign-in links. */
  actor: z.string(),
  role: z.enum(TOKEN_ROLES),
  via: z.enum(["password", "token", "sso"]),
  /** Set by GET /session in the demo, which has drills. */
  demo: z.literal(true).optional(),
  /** Set by GET /session if the database is PGlite. */
  pglite: z.literal(true).optional(),
});
export type Session = z.infer<typeof sessionSchema>;

/** `next` is always a path within the console. */
export const signedInSchema = sessionSchema.extend({ next: z.string() });

/** POST /session/password. It ends the user's other sessions. */
export const passwordChangeSchema = strictObject({
  /** Your present password. */
  current: typedPassword,
  /** The new one, of at least 12 characters. */
  password: passwordSchema,
});

/** GET /sessions, newest first: everyone's for an admin, else one's own. */
export const listedSessionSchema = z.object({
  id: z.string(),
  actor: z.string(),
  via: z.enum(["password", "token"]),
  address: z.string(),
  userAgent: z.string(),
  /** The one that asks. */
  current: z.boolean(),
  createdAt: timeSchema,
  /** To within a minute. */
  lastSeenAt: timeSchema,
  expiresAt: timeSchema,
});
export type ListedSession = z.infer<typeof listedSessionSchema>;
