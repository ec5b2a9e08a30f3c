import type { CommandLine } from "../../cli/toolkit/command";
import { cutShort } from "../../model/text/words";
import type { routes } from "./routes";

export function commands(cli: CommandLine): void {
  const checkIns = cli.group<typeof routes>("check-ins", "list and report work that runs elsewhere");
  checkIns("list", "list check-ins with their last reports")
    .json("print JSON")
    .run(async ({ all, printPage }) => {
      const { describeExpectation } = await import("./model/api");
      const heading = ["CHECK-IN", "STATE", "EXPECTED", "LAST OK", "DUE", "MESSAGE"];
      printPage(await all("GET /check-ins"), heading, (checkIn) => [
        checkIn.name,
        checkIn.state,
        describeExpectation(checkIn),
        checkIn.lastAt ?? "-",
        checkIn.dueAt ?? "-",
        cutShort(checkIn.report?.message?.split("\n")[0] ?? "", 80),
      ]);
    });
  checkIns("report <name>", "report that work which runs elsewhere has succeeded, or failed")
    .option("--failed", "it has failed")
    .option("--message <text>", "what happened")
    .json("print JSON")
    .run(async ({ call, printReply }, name: string, flags: { failed?: boolean; message?: string }) => {
      const body = { status: flags.failed ? "failed" : "ok", message: flags.message } as const;
      const receipt = await call("POST /check-ins/:name", { params: { name }, body });
      printReply(receipt, ({ status }) => [`Checked in ${name} as ${status}.`]);
    });
}
