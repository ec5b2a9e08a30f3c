import type { Finding, RemedyResult } from "../../features/findings/model/api";
import type { Page } from "../../model/api/common";
import { confirm } from "../confirm";
import { findingLines, stateOf } from "../finding-lines";
import { withApi, type ApiFlags, type PageFlags } from "../local-api";
import { printPage, printReply } from "../print";
import { awaitBulk, refuseUnfinished, stopOnInterrupt } from "./bulk";

export function list(
  flags: PageFlags & Partial<Record<"state" | "kind" | "severity", string>>,
): Promise<void> {
  const { state, kind, severity, limit, cursor } = flags;
  return withApi(flags, async (api) => {
    printPage(
      flags,
      await api.call<Page<Finding>>("GET /findings", { query: { state, kind, severity, limit, cursor } }),
      ["ID", "SEVERITY", "KIND", "STATE", "OPENED", "SUMMARY"],
      (finding) => [
        finding.id,
        finding.severity,
        finding.kind,
        stateOf(finding),
        finding.openedAt,
        finding.summary,
      ],
    );
  });
}

export function show(id: string, flags: ApiFlags): Promise<void> {
  return withApi(flags, async (api) => {
    const finding = await api.call<Finding>("GET /findings/:id", { params: { id } });
    printReply(flags, finding, () => findingLines(finding, { evidence: true }));
  });
}

export function mark(
  verb: "acknowledge" | "mute" | "unmute",
  id: string,
  flags: ApiFlags & { for?: string },
): Promise<void> {
  return withApi(flags, async (api) => {
    const finding = await api.call<Finding>(`POST /findings/:id/${verb}`, {
      params: { id },
      body: { for: flags.for },
    });
    printReply(flags, finding, () => [`Finding ${id} is ${stateOf(finding)}`]);
  });
}

export function applyRemedy(
  id: string,
  remedy: string,
  flags: ApiFlags & { dryRun?: boolean; yes?: boolean },
): Promise<void> {
  return withApi(flags, async (api) => {
    const apply = (body: object): Promise<RemedyResult> =>
      api.call("POST /findings/:id/remedies/:remedy", { params: { id, remedy }, body });
    const preview = await apply({ dryRun: true });
    if (flags.dryRun) return printReply(flags, preview, ({ message }) => [message]);
    await confirm(preview.message, { yes: flags.yes || !preview.remedy.destructive });

    const result = await apply({ plan: preview.plan });
    printReply(flags, result, ({ message }) => [message]);
    if (result.bulkId === null) return;
    stopOnInterrupt(api, result.bulkId);
    refuseUnfinished(await awaitBulk(api, result.bulkId));
  });
}
