import { SignalboxError } from "../../../model/errors";
import type { ImportProblem } from "../model/import";

const PROBLEMS_IN_MESSAGE = 100;
export const MAX_PROBLEMS = 100_000;

export function describeProblem({ row, column, message }: ImportProblem): string {
  return `row ${row}${column ? `, column ${column}` : ""}: ${message}`;
}

/** A file's faults. The message lists the first of them, and `problems` all. */
export class ImportError extends SignalboxError {
  readonly problems: ImportProblem[];

  constructor(problems: ImportProblem[]) {
    problems.sort((a, b) => a.row - b.row);
    const lines = problems.slice(0, PROBLEMS_IN_MESSAGE).map(describeProblem);
    if (problems.length > lines.length) lines.push(`and ${problems.length - lines.length} more`);
    const conflicts = problems.every(({ conflict }) => conflict);
    const cause = conflicts ? "conflicts with changes made since its export" : "has faults";
    super(
      conflicts ? "conflict" : "invalid",
      `The file ${cause}, so nothing was imported.\n${lines.join("\n")}`,
    );
    this.problems = problems.slice(0, MAX_PROBLEMS);
  }
}
