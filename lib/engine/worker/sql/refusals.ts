import type { Lasting } from "./session-effects";

const refusal = (code: string, message: string): Error => Object.assign(new Error(message), { code });

export const jobEnded = (jobId: string): Error =>
  refusal(
    "JOB_ENDED",
    `This ctx.sql belongs to job ${jobId}, whose handler has ended. Await every query before the handler returns, and use each job's own ctx.sql.`,
  );

export const notBehindPooler = ({ what, instead }: Lasting): Error =>
  refusal(
    "SESSION_STATE",
    `${what} would reach other jobs, since a transaction pooler or PGlite shares this session among them. Use ${instead}.`,
  );

export const cancelled = (): Error => refusal("57014", "canceling statement due to user request");

export const bareBegin = (): Error =>
  refusal(
    "UNSAFE_TRANSACTION",
    "A query cannot leave a transaction open. Use ctx.sql.begin or ctx.sql.reserve.",
  );

export const sessionLost = (): Error =>
  refusal(
    "CONNECTION_CLOSED",
    "The connection has closed, and with it the settings, locks or temporary tables that this job had put on it.",
  );
