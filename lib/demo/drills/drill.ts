import type { Queryable } from "../../../db/connection";
import type { Audit } from "../../server/route";
import type { DrillView } from "../model";
import type { Callers } from "../outside/callers";
import type { Inbox } from "../outside/inbox";
import type { Kiosk } from "../outside/kiosk";
import type { MailServer } from "../outside/mail-server";
import type { Portal } from "../outside/portal";
import type { WebServer } from "../outside/web-server";

/** The demo's own servers. */
export interface Outside {
  web: WebServer;
  inbox: Inbox;
  mail: MailServer;
  portal: Portal;
  kiosk: Kiosk;
  callers: Callers;
}

export interface DrillContext extends Outside {
  /** In `start` and `mend`, the transaction that also writes the audit row. */
  sql: Queryable;
  actor: string;
  /** For each thing that the drill changes of what operators control. The row also names the drill. */
  audit: Audit;
  /** Adds a sentence to the receipt. */
  tell: (sentence: string) => void;
}

export type StatusContext = Outside & Pick<DrillContext, "sql">;

/** A failure that the demo can bring about with real jobs. It is offered once it is listed in drills.ts. */
export interface Drill extends Omit<DrillView, "status" | "mend"> {
  /** Called only while `status` is null. It must work again after the cure: see prepare.ts. */
  start(context: DrillContext): Promise<void>;
  /** How it stands while it is under way, else null. */
  status(context: StatusContext): Promise<string | null>;
  /** For a fault outside Signalbox, which no action in the console would end. */
  mend?: { label: string; run(context: DrillContext): void | Promise<void> };
}
