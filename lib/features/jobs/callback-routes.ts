import * as z from "zod";
import { receiveCallback } from "../../engine/store";
import { LIMITS } from "../../model/limits";
import { toJsonText } from "../../model/text/json-text";
import { route } from "../../server/route";
import { callbackReplySchema } from "../fan-out/model";

export const callbackRoutes = [
  route({
    method: "POST",
    path: "/callbacks/:token",
    summary: "Resume the job that waits for a callback",
    // The token is the credential.
    role: "public",
    audit: "job.callback",
    params: z.object({ token: z.string() }),
    // The sender may add parameters of its own.
    query: z.object({}),
    body: z.unknown(),
    maxBodyBytes: LIMITS.payloadBytes,
    reply: callbackReplySchema,
    handle({ sql, params, body, bytes, audit }) {
      // It is no operator's action, and the log must not hold tokens.
      audit.skip();
      const checked = toJsonText(body, "The request's body", false);
      return receiveCallback(sql, params.token, new TextDecoder().decode(bytes) || checked);
    },
  }),
];
