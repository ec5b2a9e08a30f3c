"use client";

import type { ReactNode } from "react";
import { AlertChannelsPanel } from "../alerts/channels-panel";
import { GuardsPanel } from "../alerts/guards-panel";
import { useIsAnalyst } from "../api/session-store";
import { Page } from "../ui";
import { AccountPanel } from "./account-panel";
import { DomainsPanel } from "./domains-panel";
import { RedactionPanel } from "./redaction-panel";
import { SessionsPanel } from "./sessions-panel";
import { TokensPanel } from "./tokens-panel";
import { UsersPanel } from "./users-panel";

export function SettingsView(): ReactNode {
  if (useIsAnalyst()) {
    return (
      <Page title="Settings" description="Your account, and where you are signed in.">
        <AccountPanel />
        <SessionsPanel />
      </Page>
    );
  }
  return (
    <Page title="Settings" description="Who may do what, where alerts and reports go, and what stays hidden.">
      <div className="grid gap-4 lg:grid-cols-2">
        <AccountPanel />
        <RedactionPanel />
      </div>
      <AlertChannelsPanel />
      <GuardsPanel />
      <DomainsPanel />
      <UsersPanel />
      <TokensPanel />
      <SessionsPanel />
    </Page>
  );
}
