import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { ConnectionOptions, SecureVersion } from "node:tls";
import { messageOf, SignalboxError } from "../../lib/model/errors";

export interface Tls {
  /** The driver's `ssl` option. */
  ssl: false | "prefer" | ConnectionOptions;
  /** Whether plain text is allowed where the server takes no TLS. */
  optional: boolean;
}

type Params = Map<string, string>;

const MODES = ["disable", "allow", "prefer", "require", "verify-ca", "verify-full"];
/** The words of postgres.js and node-postgres. */
const OTHER_WORDS = new Map([
  ["true", "verify-full"],
  ["1", "verify-full"],
  ["false", "disable"],
  ["0", "disable"],
  ["no-verify", "require"],
]);
const VERSIONS = ["TLSv1", "TLSv1.1", "TLSv1.2", "TLSv1.3"];

/** As in libpq, `PGSSLROOTCERT` stands in for `sslrootcert`, and so on. */
function valueOf(params: Params, name: string): string | undefined {
  return params.get(name) ?? (process.env[`PG${name.replaceAll("_", "").toUpperCase()}`] || undefined);
}

function oneOf(name: string, value: string | undefined, known: string[]): string | undefined {
  if (value === undefined || known.includes(value)) return value;
  throw new SignalboxError("invalid", `${name} in the database's URL: expected one of ${known.join(", ")}.`);
}

function readFile(params: Params, name: string): Buffer | undefined {
  const path = valueOf(params, name);
  try {
    return path === undefined ? undefined : readFileSync(path);
  } catch (error) {
    throw new SignalboxError("invalid", `${name} names a file that cannot be read: ${messageOf(error)}`);
  }
}

/** Undefined if neither the URL nor the environment names one. */
function readMode(params: Params): string | undefined {
  const required = params.get("requiressl") === "1" ? "require" : undefined;
  const word =
    params.get("sslmode") ??
    params.get("ssl") ??
    required ??
    valueOf(params, "sslmode") ??
    valueOf(params, "ssl");
  const mode = oneOf("sslmode", OTHER_WORDS.get(word ?? "") ?? word, MODES);
  const isStrict =
    oneOf("sslaccept", params.get("sslaccept"), ["strict", "accept_invalid_certs"]) === "strict";
  return valueOf(params, "sslrootcert") === "system" || (isStrict && mode !== "disable")
    ? "verify-full"
    : mode;
}

function readCertificates(params: Params, mustVerify: boolean): ConnectionOptions {
  const [cert, key] = [readFile(params, "sslcert"), readFile(params, "sslkey")];
  // Prisma names the server's authority by `sslcert`. A client's certificate comes with a key.
  const isAuthority = cert && !key && !cert.includes("PRIVATE KEY");
  const usual = join(process.env.HOME ?? "/", ".postgresql", "root.crt");
  const ca =
    valueOf(params, "sslrootcert") === "system"
      ? undefined
      : (readFile(params, "sslrootcert") ??
        (isAuthority ? cert : mustVerify && existsSync(usual) ? readFileSync(usual) : undefined));
  const own = params.get("sslcertmode") !== "disable" && {
    ...(!isAuthority && { cert, key: key ?? cert }),
    pfx: readFile(params, "sslidentity"),
    passphrase: params.get("sslpassword"),
  };
  return { ca, crl: readFile(params, "sslcrl"), ...own };
}

/** libpq's rules, with Prisma's parameters. Where they differ from each other, the stricter holds. */
export function readTls(params: Params, isSocket: boolean): Tls {
  const named = readMode(params);
  // PostgreSQL has no TLS on a unix socket.
  if (named === "disable" || isSocket) return { ssl: false, optional: false };
  const mustVerify = named?.startsWith("verify") ?? false;
  const version = (name: string): SecureVersion | undefined =>
    oneOf(name, valueOf(params, name), VERSIONS) as SecureVersion | undefined;
  const files = readCertificates(params, mustVerify);
  const options = {
    ...files,
    minVersion: version("ssl_min_protocol_version"),
    maxVersion: version("ssl_max_protocol_version"),
    servername: params.get("sslsni") === "0" ? "" : undefined,
  };
  const given = Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined));
  const optional = named ? named === "prefer" || named === "allow" : !Object.values(files).some(Boolean);
  if (optional && Object.keys(given).length === 0) return { ssl: "prefer", optional };
  if (named === "verify-full" || (mustVerify && !files.ca)) return { ssl: given, optional };
  const check = files.ca
    ? { checkServerIdentity: (): undefined => undefined }
    : { rejectUnauthorized: false };
  return { ssl: { ...given, ...check }, optional };
}
