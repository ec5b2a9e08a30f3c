import { join } from "node:path";
import { connect, transaction } from "../../db/connection";
import { isPglite } from "../../db/is-pglite";
import { packageRoot } from "../../db/package-root";
import type { Lifetime } from "../cli/toolkit/lifetime";
import { restartCount } from "../features/expectations";
import { createLog } from "../runtime/logger";
import type { Service } from "../runtime/service";
import type { Route } from "../server/route";
import { NIGHTLY_LOAD } from "./drills/lost-schedule";
import { removeBranchReports } from "./drills/monday-morning";
import { drillRoutes } from "./drills/routes";
import { createIncidentTable } from "./incidents";
import { createOrderTable, startOrders } from "./orders";
import { startBackups } from "./outside/backup";
import { Callers } from "./outside/callers";
import { ALERT_MAILBOX, ALERT_PATH, Inbox } from "./outside/inbox";
import { Kiosk } from "./outside/kiosk";
import { startMailServer } from "./outside/mail-server";
import { createPortal } from "./outside/portal";
import { CRM_PATH, PARTNER_PATH, startWebServer, SUPPLIER_PATH } from "./outside/web-server";
import { openReportsRole, saveReports } from "./reports";
import { saveSubscriptions } from "./subscriptions";
import { startTraffic } from "./traffic";

export interface Demo {
  /** The service desk's config, for a node to run. */
  configPath: string;
  /** The drills, for a console to serve. */
  routes: Route[];
  /** Call it once a node has installed the rules. */
  startTraffic(): Service;
}

/** Sets up all that the service desk needs around it. `folder` takes the reports that are delivered as files. */
export async function startDemo(databaseUrl: string, folder: string, lifetime: Lifetime): Promise<Demo> {
  const inbox = new Inbox();
  const web = await lifetime.own(startWebServer(inbox));
  const mail = await lifetime.own(startMailServer(inbox));
  // The config is loaded, and its tasks run, in child processes, which inherit these.
  process.env.DESK_SMTP_URL = mail.url;
  process.env.DESK_ROTA_URL = `${web.url}/rota`;
  process.env.DESK_CRM_URL = web.url + CRM_PATH;
  process.env.DESK_PARTNER_URL = web.url + PARTNER_PATH;
  process.env.DESK_SUPPLIER_URL = web.url + SUPPLIER_PATH;
  process.env.DESK_ALERT_URL = web.url + ALERT_PATH;
  process.env.DESK_ALERT_MAILBOX = ALERT_MAILBOX;
  process.env.DESK_REPORTS_FOLDER = join(folder, "reports");
  // Its receivers are on this machine, where no proxy can reach them.
  process.env.no_proxy = `127.0.0.1,${process.env.no_proxy || process.env.NO_PROXY || ""}`;

  const sql = connect(databaseUrl, { name: "demo", max: 1, queryTimeoutMs: 10_000 });
  await lifetime.own({ stop: () => sql.end({ timeout: 1 }) });
  const kiosk = await lifetime.own(new Kiosk(sql));
  const callers = await lifetime.own(new Callers(sql));
  const portal = await lifetime.own(createPortal(sql, databaseUrl));
  await transaction(sql, async (tx) => {
    await createIncidentTable(tx);
    await createOrderTable(tx);
    await removeBranchReports(tx);
    // Nothing runs it but the cure of its drill, and the demo may have been stopped for days.
    await restartCount(tx, [{ kind: "task", name: NIGHTLY_LOAD }]);
    await saveSubscriptions(tx, web.url);
    // Every connection to PGlite is its superuser's.
    if (await isPglite(tx)) return;
    process.env.DESK_REPORTS_URL = await openReportsRole(tx, databaseUrl);
    await saveReports(tx);
  });

  return {
    configPath: join(packageRoot(), "lib", "demo", "service-desk", "signalbox.config.ts"),
    routes: drillRoutes({ web, inbox, mail, portal, kiosk, callers }),
    startTraffic(): Service {
      const log = createLog("demo");
      const parts = [startTraffic(sql, portal, log), startOrders(sql, log), startBackups(sql, log)];
      return { stop: async () => void (await Promise.all(parts.map((part) => part.stop()))) };
    },
  };
}
