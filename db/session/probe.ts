import { connect, type ConnectOptions, type Sql } from "../connection";
import { errorCode } from "../faults";
import { readAddress, withParams, type Settings } from "./address";
import { configure, pooledView, sessionOf, type Session } from "./open-pool";
import { ENGINE, settingsFor } from "./settings";

/** The server's rules admit no encrypted connection, or its TLS has nothing in common with ours. */
const TLS_REFUSED = /^(28000|SSL_NOT_SUPPORTED|ERR_SSL_\w+)$/;

/** What there is to know about the server, as parameters for its URL. */
async function look({ bare }: Session): Promise<Record<string, string>> {
  const rows = await bare.unsafe<{ pid: number; name: string; value: string | null }[]>(`
    select pg_backend_pid() as pid, name, current_setting(name, true) as value
    from unnest('{${Object.keys(ENGINE).join()}}'::text[]) as name`);
  const found = rows.flatMap(({ name, value }) =>
    value === null || value === ENGINE[name] ? [] : [[name, value]],
  );
  return {
    // A pooler makes up the process id that it announces.
    ...(rows[0]?.pid !== rows.state.pid && { pgbouncer: "true" }),
    ...(found.length > 0 && { server_settings: JSON.stringify(Object.fromEntries(found)) }),
  };
}

/** As libpq's `prefer` does, it tries plain text where TLS is optional and leads nowhere. */
async function lookEitherWay(session: Session): Promise<Record<string, string>> {
  const { tls } = session.address;
  try {
    return await look(session);
  } catch (error) {
    if (!tls.optional || !TLS_REFUSED.test(errorCode(error) ?? "")) throw error;
    Object.assign(session.bare.options, { ssl: false });
    try {
      return { ...(await look(session)), sslmode: "disable" };
    } catch (second) {
      Object.assign(session.bare.options, { ssl: tls.ssl });
      throw errorCode(error) === "28000" && errorCode(second) !== "28P01" ? error : second;
    }
  }
}

/** So that a later change of the server's own defaults does not reach the connection that is open. */
async function keepSettings(sql: Sql, settings: Settings): Promise<void> {
  await sql`select set_config(key, value, false) from json_each_text(${JSON.stringify(settings)}::text::json)`;
}

export interface UnprobedPool {
  sql: Sql;
  /** Fits the pool to what it finds, and returns the URL for other pools to use. Call it until it succeeds once. */
  probe(): Promise<string>;
}

/** A process's first pool. Until its probe it is safe anywhere, since it behaves as behind a pooler. */
export function connectUnprobed(url: string, options: ConnectOptions): UnprobedPool {
  const session = sessionOf(connect(url, options)) as Session;
  const cautious = readAddress(withParams(url, { pgbouncer: "true" }));
  // With nothing set at startup, the probe sees the database's own settings. "ISO" keeps its order of day and month.
  const local: Settings = { ...settingsFor(session.runs, cautious).local, datestyle: "ISO" };
  configure(session, cautious, { atStartup: {}, local });

  async function probe(): Promise<string> {
    const probed = withParams(url, await lookEitherWay(session));
    const address = readAddress(probed);
    const settings = settingsFor(session.runs, address);
    // Connections that began to open before now have the database's settings, and the driver cannot single them out.
    const isStock = Object.keys({ ...address.found, ...address.settings }).length === 0;
    configure(session, address, address.pooled || isStock ? settings : { ...settings, local });
    if (isStock && !address.pooled) await keepSettings(session.bare, settings.atStartup);
    return probed;
  }
  return { sql: pooledView(session), probe };
}

export function isPooled(sql: Sql): boolean {
  return sessionOf(sql)?.address.pooled ?? false;
}
