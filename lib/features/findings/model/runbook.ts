import { runbookEntries } from "../../model";
import { FINDING_KINDS, type FindingKind } from "./api";
import type { RunbookEntry } from "./runbook-entry";

export const RUNBOOK: Record<FindingKind, RunbookEntry> = runbookEntries;

export const GUARD_REMEDIES = [
  ...new Set(FINDING_KINDS.flatMap((kind) => runbookEntries[kind].guardRemedies)),
];
