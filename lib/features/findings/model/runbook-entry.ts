/** Describes a kind of finding. The console shows its text, and `npx vitest run runbook -u` writes docs/runbook.md. */
export interface RunbookEntry {
  /** Lists of kinds are sorted by it. */
  position: number;
  title: string;
  meaning: string;
  steps: readonly string[];
  /** The ids of its remedies that need no person, so that a guard can apply them. */
  guardRemedies: readonly string[];
  /** Its `code` is where running jobs are stuck, so the console marks those jobs. */
  blamesRunningJobs?: true;
  /** What a guard leaves alone during its cool-down, if that is broader than the finding's cause. */
  coolDownCause?(cause: string): string;
}

/** What a feature's `detectors/model.ts` exports: its entries, by kind. */
export type Runbook = Record<string, RunbookEntry>;
