import type { CommandLine } from "../../../cli/toolkit/command";
import { duration } from "../../../cli/toolkit/flags";
import type { routes } from "../routes";

export function commands(cli: CommandLine): void {
  cli
    .group<typeof routes>("tasks")(
      "show <name>",
      "show a task's rate, durations, errors, memory and releases",
    )
    .json()
    .option("--range <duration>", "how far back to look", duration, "1h")
    .run(async ({ call, printReply }, name: string, { range }: { range: string }) => {
      const { taskLines } = await import("./task-lines");
      printReply(await call("GET /tasks/:name", { params: { name }, query: { range } }), taskLines);
    });
}
