import { BlockList, isIP } from "node:net";
import * as z from "zod";
import { oneOf } from "../../model/api/common";
import { durationMs, validate } from "../../model/validate";
import { ROLES, type Role } from "./model/session";

export interface AccessSettings {
  /** The value of `SIGNALBOX_TOKEN`. */
  adminToken?: string | undefined;
  /** The prefix that the console is served under, such as `/ops/jobs`, or empty. */
  basePath: string;
  sessionLifetimeMs: number;
  /** The peers whose word is taken for a client's address and name. */
  proxies: BlockList;
  sso: { header: string; defaultRole: Role | null } | null;
}

function toBlockList(text: string, context: z.RefinementCtx): BlockList {
  const list = new BlockList();
  for (const entry of text.split(/[\s,]+/).filter(Boolean)) {
    const [, address = "", bits] = /^([^/]+)(?:\/(\d{1,3}))?$/.exec(entry) ?? [];
    const [family, all] = isIP(address) === 6 ? (["ipv6", 128] as const) : (["ipv4", 32] as const);
    const prefix = Number(bits ?? all);
    if (!isIP(address) || prefix > all) {
      context.addIssue(`"${entry}" is not an address or a range such as 10.0.0.0/8`);
    } else if (prefix === 0) context.addIssue(`"${entry}" would trust every client`);
    else list.addSubnet(address, prefix, family);
  }
  return list;
}

const environmentSchema = z
  .object({
    SIGNALBOX_SESSION_LIFETIME: durationMs("1m", "365d").prefault("30d"),
    SIGNALBOX_TRUSTED_PROXIES: z.string().default("").transform(toBlockList),
    SIGNALBOX_SSO_HEADER: z
      .string()
      .regex(/^[\w-]+$/, "expected the name of a header, such as X-Forwarded-Email")
      .optional(),
    SIGNALBOX_SSO_ROLE: oneOf(ROLES).optional(),
  })
  .refine(
    (env) => !env.SIGNALBOX_SSO_HEADER || env.SIGNALBOX_TRUSTED_PROXIES.rules.length > 0,
    "SIGNALBOX_SSO_HEADER needs SIGNALBOX_TRUSTED_PROXIES, the addresses that may send that header",
  )
  .refine(
    (env) => !env.SIGNALBOX_SSO_ROLE || env.SIGNALBOX_SSO_HEADER,
    "SIGNALBOX_SSO_ROLE needs SIGNALBOX_SSO_HEADER",
  );

/** These come from the environment and not the config: they describe where one console stands in the network. */
export function readAccessSettings(environment: NodeJS.Dict<string>): Omit<AccessSettings, "basePath"> {
  const filled = Object.entries(environment).map(([name, value]) => [name, value?.trim() || undefined]);
  const env = validate(environmentSchema, Object.fromEntries(filled));
  const header = env.SIGNALBOX_SSO_HEADER?.toLowerCase();
  return {
    sessionLifetimeMs: env.SIGNALBOX_SESSION_LIFETIME,
    proxies: env.SIGNALBOX_TRUSTED_PROXIES,
    sso: header ? { header, defaultRole: env.SIGNALBOX_SSO_ROLE ?? null } : null,
  };
}
