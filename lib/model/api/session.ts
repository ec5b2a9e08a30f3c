import { z } from "zod";
import { strictObject } from "../validate";

/** Each role may do all that those before it may. */
export const ROLES = ["viewer", "operator", "admin"] as const;
export type Role = (typeof ROLES)[number];

/**
 * A page asked for without a session redirects to `/sign-in?next=<path>`. The page posts the token to
 * POST /session and goes to the reply's `next`. A link with a wrong token lands on `/sign-in?failed=1`.
 */
export const SIGN_IN_PATH = "/sign-in";

/** POST /session sets the cookie, GET /session says who is signed in, and DELETE /session signs out. */
export const signInSchema = strictObject({
  token: z.string({ error: "expected the token as a string" }),
  next: z.string().nullish(),
});

export const sessionSchema = z.object({
  actor: z.string(),
  role: z.enum(ROLES),
  /** Set by GET /session in the demo, which has drills. */
  demo: z.literal(true).optional(),
});
export type Session = z.infer<typeof sessionSchema>;

/** `next` is always a path within the console. */
export const signedInSchema = sessionSchema.extend({ next: z.string() });
export type SignedIn = z.infer<typeof signedInSchema>;
