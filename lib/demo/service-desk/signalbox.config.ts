import { defineConfig } from "signalbox";
import * as z from "zod";
import { assignIncident } from "./rules/assign-incident";
import { checkLicence } from "./rules/check-licence";
import { linkRelated } from "./rules/link-related";
import { notifyOwner } from "./rules/notify-owner";
import { sendSurvey } from "./rules/send-survey";
import { startSla } from "./rules/start-sla";
import { syncAsset } from "./rules/sync-asset";
import { triageIncident } from "./rules/triage-incident";
import { settings } from "./settings";
import { countPages, scanAttachment, thumbnail } from "./tasks/attachments";
import { checkSla } from "./tasks/check-sla";
import { closeStale } from "./tasks/close-stale";
import { fulfilOrder, makeInvoice } from "./tasks/fulfil-order";
import { importAttachment } from "./tasks/import-attachment";
import { nightlyLoad } from "./tasks/nightly-load";
import { callPartner, syncCrm } from "./tasks/partners";
import {
  choosePatch,
  confirmPatch,
  listUnpatched,
  patchHost,
  patchHosts,
  startPatch,
} from "./tasks/patch-hosts";
import { backlogReport, slaReport } from "./tasks/reports";
import { sendMail } from "./tasks/send-mail";
import { sendNotice } from "./tasks/send-notice";
import { updateAccount } from "./tasks/update-account";
import { THRESHOLDS } from "./thresholds";

export default defineConfig({
  tasks: [
    assignIncident,
    startSla,
    notifyOwner,
    sendSurvey,
    syncAsset,
    linkRelated,
    triageIncident,
    checkLicence,
    checkSla,
    sendMail,
    sendNotice,
    closeStale,
    importAttachment,
    thumbnail,
    scanAttachment,
    countPages,
    syncCrm,
    callPartner,
    backlogReport,
    slaReport,
    patchHosts,
    choosePatch,
    patchHost,
    startPatch,
    confirmPatch,
    listUnpatched,
    nightlyLoad,
    updateAccount,
    fulfilOrder,
    makeInvoice,
  ],
  reports: [
    {
      name: "sla-by-team",
      description: "Incidents and breaches of each team",
      params: z.object({ since: z.iso.date().optional() }),
      sql: `select team, count(*) as incidents, count(*) filter (where breached) as breached
        from incident where team is not null and (:since is null or opened_at >= :since)
        group by team order by team`,
    },
  ],
  savedReports: settings.hasReportsRole ? { databaseUrl: { env: "DESK_REPORTS_URL" } } : undefined,
  rules: [
    // Only the portal's writes run these two, and only a drill reports a licence.
    {
      name: "Triage incident",
      table: "public.incident",
      on: ["insert"],
      when: "before",
      task: "triage-incident",
    },
    {
      name: "Check licence",
      table: "public.incident",
      on: ["insert"],
      when: "after",
      condition: "new.category = 'licence'",
      task: "check-licence",
    },
    { name: "Assign incident", table: "public.incident", on: ["insert"], task: "assign-incident" },
    {
      name: "Start SLA clock",
      table: "public.incident",
      on: ["insert", "update"],
      columns: ["priority"],
      task: "start-sla",
    },
    {
      name: "Notify owner",
      table: "public.incident",
      on: ["update"],
      columns: ["team", "priority"],
      condition: "new.priority <= 2 and new.team is not null",
      task: "notify-owner",
    },
    {
      name: "Send survey",
      table: "public.incident",
      on: ["update"],
      condition: "new.state = 'resolved' and old.state <> 'resolved'",
      task: "send-survey",
    },
    // Only the drills change the columns that these two watch.
    {
      name: "Sync asset register",
      table: "public.incident",
      on: ["update"],
      columns: ["asset"],
      task: "sync-asset",
    },
    {
      name: "Link related incidents",
      table: "public.incident",
      on: ["update"],
      columns: ["problem"],
      task: "link-related",
    },
  ],
  // Only the drills use these. The fixed prefetch is the fault of one.
  pools: {
    imports: { workers: 10 },
    attachments: { workers: 1, burst: 0 },
    partners: { workers: 4, burst: 0 },
  },
  queues: {
    imports: { pool: "imports", prefetch: 5 },
    attachments: { pool: "attachments" },
    partners: { pool: "partners" },
  },
  checkIns: [{ name: "pg-backup", expect: { every: "1h" } }],
  // That of the nightly load is missing, which is a drill's fault.
  schedules: [{ name: "Close stale incidents", cron: "*/5 * * * *", task: "close-stale" }],
  stuckAfter: THRESHOLDS.stuckAfter,
  findings: THRESHOLDS.findings,
  alerts: {
    channels: [
      { name: "On-call webhook", type: "webhook", url: settings.alertUrl },
      { name: "On-call mail", type: "email", to: settings.alertMailbox, minSeverity: "critical" },
    ],
  },
  shutdownGrace: "3s",
  // Long, so that a drill's callers are still queued when you come to look.
  sync: { queueTimeout: "10m", timeout: "30m" },
  retention: { completed: "1d", failed: "7d", deliveries: "7d" },
  deliveries: {
    smtp: { url: settings.smtpUrl, from: "reports@desk.example" },
    webhook: { allowHosts: ["127.0.0.1"] },
    file: { root: settings.reportsFolder },
  },
});
