import type postgres from "postgres";
import { readAddress, type Address, type Settings } from "./address";
import { getDriver } from "./driver";
import { withLocalSettings, type LocalSettings } from "./local-settings";
import { poolerSocket } from "./pooler-socket";
import { settingsFor, type Runs } from "./settings";
import { evictPooledStandby, leaveReadOnlyServers, REFUSE_STANDBY } from "./standby";

export type DriverOptions = { max: number } & Record<string, unknown>;

/** How one pool's connections are set up. */
export interface Session {
  runs: Runs;
  applicationName: string;
  address: Address;
  /** The pool as the driver made it, whose statements have no local settings. */
  bare: postgres.Sql;
  local: Settings;
}

// By a pool's options, which every view of the pool shares.
const sessions = new WeakMap<object, Session>();

/** Undefined for a transaction, and for a pool that is not ours. */
export function sessionOf(sql: object): Session | undefined {
  return sessions.get((sql as postgres.Sql).options);
}

/** For statements from now on, and for the connections that open from now on. */
export function configure(
  session: Session,
  address: Address,
  settings = settingsFor(session.runs, address),
): void {
  Object.assign(session, { address, local: settings.local });
  Object.assign(session.bare.options, {
    prepare: address.driver.prepare,
    max_pipeline: address.driver.max_pipeline,
    ssl: address.tls.ssl,
    ...(address.pooled && { socket: poolerSocket }),
    ...(address.passfile && { passfile: address.passfile }),
    connection: {
      ...settings.atStartup,
      ...(address.options && { options: address.options }),
      application_name: session.applicationName,
    },
  });
}

/**
 * Every connection that Signalbox makes comes from here, with the URL's TLS, our settings, and the way off a standby.
 * `options` are the driver's. The URL should be one that a probe has returned, or else lead to no pooler.
 */
export function openPool(
  url: string,
  runs: Runs,
  applicationName: string,
  options: DriverOptions,
): postgres.Sql {
  const address = readAddress(url);
  // A handler would read stale rows on a standby, and not know it. Behind a pooler, `pooledView` sees to that.
  const needsPrimary = address.hasSeveralHosts || (runs === "application" && !address.pooled);
  const bare = getDriver()(address.url, {
    ...address.driver,
    ...((needsPrimary || process.env.PGTARGETSESSIONATTRS) && { target_session_attrs: "primary" }),
    // The default grows to 20 s, which is how late work would resume after an outage.
    backoff: () => 0.25,
    onnotice: () => {},
    ...options,
  } as unknown as postgres.Options<never>);
  const session: Session = { runs, applicationName, address, bare, local: {} };
  sessions.set(bare.options, session);
  configure(session, address);
  // A handler may itself make its session read-only.
  leaveReadOnlyServers(bare, runs === "engine");
  return address.pooled ? pooledView(session) : bare;
}

export function pooledView(session: Session, internally?: LocalSettings["internally"]): postgres.Sql {
  const evict = evictPooledStandby(session.bare);
  const onFault = (error: unknown): void => void (session.address.pooled && evict(error));
  const guard = session.runs === "application" ? REFUSE_STANDBY : undefined;
  return withLocalSettings(session.bare, { current: () => session.local, guard, onFault, internally });
}

/** Makes `view`, which stands in for the bare pool of `pool` and has options of its own, one of ours. */
export function adoptView(
  pool: postgres.Sql,
  view: postgres.Sql,
  internally?: LocalSettings["internally"],
): postgres.Sql {
  const session = { ...(sessionOf(pool) as Session), bare: view };
  sessions.set(view.options, session);
  return session.address.pooled ? pooledView(session, internally) : view;
}
