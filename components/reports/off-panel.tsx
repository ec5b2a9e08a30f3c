"use client";

import type { SavedStatus } from "@/lib/features/reports/model/api";
import { NO_NODE, NO_SETTING, ROLE_SQL, SETTING } from "@/lib/features/reports/model/role";
import type { ReactNode } from "react";
import { Code, CopyButton, Notice, Panel } from "../ui";

function Snippet({ what, text }: { what: string; text: string }): ReactNode {
  return (
    <div className="mt-1 flex items-start gap-2 rounded-md bg-sunken py-1.5 pr-1.5 pl-3">
      <pre className="min-w-0 grow py-1 font-mono text-xs wrap-anywhere whitespace-pre-wrap">{text}</pre>
      <CopyButton what={what} text={() => text} />
    </div>
  );
}

/** Why saved reports are off, and how to turn them on. */
export function OffPanel({ status: { reason } }: { status: SavedStatus }): ReactNode {
  if (reason === NO_NODE) return <Notice tone="warn">Saved reports are off. {reason}</Notice>;
  const isUnset = reason === NO_SETTING;
  return (
    <Panel title="Saved reports are off" note="The config's reports, and all other jobs, run as usual.">
      <div className="flex flex-col gap-3">
        <Notice tone={isUnset ? "neutral" : "warn"}>
          {reason} {isUnset && "With it, analysts write SQL here and subscribe to it, with no deploy."}
        </Notice>
        <ol className="grid list-inside list-decimal gap-3 lg:grid-cols-2">
          <li className="min-w-0">
            Have an admin make a role that can read only what reports need.
            <Snippet what="the SQL" text={ROLE_SQL.join("\n")} />
          </li>
          <li className="min-w-0">
            Give the nodes its URL in <Code>REPORTS_URL</Code>, and name that in the config.
            <Snippet what="the setting" text={SETTING} />
          </li>
        </ol>
      </div>
    </Panel>
  );
}
