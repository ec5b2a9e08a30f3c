import { SignalboxError } from "../../lib/model/errors";
import { DRIVER, IGNORED, OWN, REFUSED } from "./keywords";
import { readTls, type Tls } from "./tls";

/** Settings of the server, by their names in lower case. */
export type Settings = Record<string, string>;

/** What a database URL says. */
export interface Address {
  /** The URL, with only the parameters that the driver knows. */
  url: string;
  /** Options of the driver. */
  driver: { host?: string; keep_alive?: number; prepare?: boolean; max_pipeline?: number };
  tls: Tls;
  passfile: string | undefined;
  connectSeconds: number | undefined;
  hasSeveralHosts: boolean;
  /** What the URL asks the server to set. */
  settings: Settings;
  /** The rest of `options`, by which a proxy such as Neon's may choose a server. */
  options: string;
  pooled: boolean;
  /** Where a probe has found the database's own settings to differ from ours. */
  found: Settings;
}

export function notAUrl(source: string): SignalboxError {
  return new SignalboxError(
    "invalid",
    `${source} is not a PostgreSQL URL. Its form is postgres://USER@HOST:5432/DATABASE, with :PASSWORD after the user, percent-encoded.`,
  );
}

export function isPostgresUrl(url: string): boolean {
  // An "@" in the path means that a "/" or "#" in the password ended the host early.
  return /^postgres(ql)?:\/\//.test(url) && !/^[^/]*\/\/[^/?#@]*([/#][^?]*|\?[^=]*)@/.test(url);
}

/** A later parameter overrules an earlier one of its name. */
export function withParams(url: string, params: Record<string, string>): string {
  const query = new URLSearchParams(params).toString();
  return query ? `${url.replace(/(\?.*)#.*$/, "$1")}${url.includes("?") ? "&" : "?"}${query}` : url;
}

/** Takes each `-c name=value` and `--name=value` out of `options`, which PgBouncer would refuse. */
function splitOptions(text: string): { settings: Settings; options: string } {
  const settings: Settings = {};
  const options = text.replace(
    /(?<=^|\s)(?:-c\s*|--)([\w.-]+)=((?:\\.|\S)*)/g,
    (_, name: string, value: string) => {
      settings[name.replaceAll("-", "_").toLowerCase()] = value.replace(/\\(.)/g, "$1");
      return "";
    },
  );
  return { settings, options: options.trim() };
}

function readSettings(params: Map<string, string>): { settings: Settings; options: string } {
  const { settings, options } = splitOptions(params.get("options") ?? "");
  const schema = params.get("schema") ?? "public";
  if (schema !== "public") settings.search_path ??= `"${schema.replaceAll('"', '""')}", public`;
  for (const [name, value] of params) {
    if (!DRIVER.has(name) && !OWN.has(name) && !REFUSED.has(name)) settings[name.toLowerCase()] = value;
  }
  for (const name of IGNORED) delete settings[name];
  return { settings, options };
}

function readSeconds(params: Map<string, string>, name: string): number | undefined {
  const text = params.get(name);
  if (text === undefined || /^-?\d{1,6}$/.test(text)) return Number(text) > 0 ? Number(text) : undefined;
  throw new SignalboxError("invalid", `${name} in the database's URL: expected a whole number of seconds.`);
}

/** With `hostaddr`, the host's name is only what its certificate has to show. */
function nameServer({ ssl }: Tls, hosts: string): void {
  if (typeof ssl !== "object" || ssl.rejectUnauthorized === false || ssl.checkServerIdentity) return;
  if (hosts.includes(",")) {
    throw new SignalboxError(
      "invalid",
      "hostaddr in the database's URL: with verify-full it takes one host only.",
    );
  }
  const name = hosts.replace(/:\d*$/, "");
  if (name)
    Object.assign(ssl, { host: name }, /[a-z]/i.test(name) && !name.includes(":") && { servername: name });
}

/** Takes the URLs of libpq, Prisma and postgres.js. Throws if one asks for what we cannot do. */
export function readAddress(url: string): Address {
  if (!isPostgresUrl(url)) throw notAUrl("The database's URL");
  const [, base = "", authority = "", query = ""] =
    /^(\w+:\/\/(?:[^/?]*@)?([^/?]*)[^?]*)\??([^#]*)/.exec(url) ?? [];
  const params = new Map([...new URLSearchParams(query)].filter(([, value]) => value !== ""));
  for (const [name, value] of params) {
    const refusal = REFUSED.get(name);
    if (refusal && !refusal.unless?.test(value))
      throw new SignalboxError("invalid", `${name} in the database's URL is not supported: ${refusal.why}.`);
  }

  const hosts = params.get("host") ?? (authority.replace(/^:\d*$/, "") || process.env.PGHOST || "");
  const hostaddr = params.get("hostaddr");
  const tls = readTls(params, !hostaddr && /^(\/|%2f)/i.test(hosts));
  if (hostaddr) nameServer(tls, hosts);
  // The driver would drop the authority's ports with its hosts.
  if ((hostaddr || params.has("host")) && /:\d+(,|$)/.test(authority) && !params.has("port")) {
    const ports = authority.split(",").map((each) => /:(\d+)$/.exec(each)?.[1] ?? "5432");
    params.set("port", ports.join());
  }
  const pooled = params.get("pgbouncer") === "true";
  const keepAlive = params.get("keepalives") === "0" ? 0 : readSeconds(params, "keepalives_idle");
  return {
    url: withParams(base, Object.fromEntries([...params].filter(([name]) => DRIVER.has(name)))),
    driver: {
      host: hostaddr,
      keep_alive: keepAlive,
      // Behind a pooler, the next statement may get a server connection that has never seen our prepared statements,
      // and the pooler may hand a connection on before it has answered a pipeline.
      prepare: params.has("prepare")
        ? !["false", "disable"].includes(params.get("prepare") ?? "")
        : !pooled && params.get("statement_cache_size") !== "0",
      max_pipeline: Math.max(1, Number(params.get("max_pipeline")) || (pooled ? 1 : 100)),
    },
    tls,
    passfile: params.get("passfile"),
    connectSeconds: readSeconds(params, "connect_timeout"),
    hasSeveralHosts: (hostaddr ?? hosts).includes(","),
    ...readSettings(params),
    pooled,
    found: JSON.parse(params.get("server_settings") ?? "{}") as Settings,
  };
}
