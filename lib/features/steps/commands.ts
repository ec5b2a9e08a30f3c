import type { CommandLine } from "../../cli/toolkit/command";
import { parseJsonArgument } from "../../cli/toolkit/flags";
import { formatDuration } from "../../model/duration";
import { SignalboxError } from "../../model/errors";
import { roundedNumberFault } from "../../model/text/json-text";
import { cutShort } from "../../model/text/words";
import type { Step } from "./model/api";
import type { routes } from "./routes";

function parseData(text: string | undefined): unknown {
  if (text === undefined) return undefined;
  const data = parseJsonArgument("data", text);
  const rounded = roundedNumberFault(text);
  if (rounded) throw new SignalboxError("invalid", `data ${rounded}`);
  return data;
}

function outcomeOf({ state, error, result, resultOmitted, dueAt, keys, jobId }: Step): string {
  if (state === "waiting")
    return [keys?.join(" or "), jobId && `job ${jobId}`, dueAt && `until ${dueAt}`]
      .filter(Boolean)
      .join(", ");
  if (error) return `${error.name}: ${error.message.split("\n")[0]}`;
  return resultOmitted ? "(large)" : result === null ? "" : JSON.stringify(result);
}

export function commands(cli: CommandLine): void {
  const steps = cli.group<typeof routes>("steps", "list a job's steps, end their waits, and undo them");
  steps("list <id>", "list a job's steps, in order of start")
    .paged()
    .run(async ({ call, page, printPage }, id: string) => {
      const heading = ["STEP", "KIND", "STATE", "TRIES", "STARTED", "TOOK", "RESULT, ERROR OR WAIT"];
      printPage(await call("GET /jobs/:id/steps", { params: { id }, query: page }), heading, (step) => {
        const { name, kind, state, tries, startedAt, finishedAt } = step;
        const took =
          startedAt && finishedAt ? formatDuration(Date.parse(finishedAt) - Date.parse(startedAt)) : "-";
        return [name, kind, state, tries, startedAt ?? "-", took, cutShort(outcomeOf(step), 80)];
      });
    });
  steps("end-wait <id> <step> [data]", "end a sleep, answer a wait with this JSON, or retry a step now")
    .option("--key <key>", "which of the wait's keys the answer has")
    .option("--timed-out", "end a wait for a message as if it had timed out")
    .json()
    .run(
      async (
        { call, printReply },
        id: string,
        step: string,
        text: string | undefined,
        flags: { key?: string; timedOut?: true },
      ) => {
        const body = { step, data: parseData(text), key: flags.key, timedOut: flags.timedOut };
        printReply(await call("POST /jobs/:id/end-wait", { params: { id }, body }), () => [
          `Job ${id} no longer waits in step ${step}`,
        ]);
      },
    );
  steps("undo <id>", "undo the steps of a finished job")
    .option("--dry-run", "only say what it would undo")
    .json()
    .run(async ({ call, printReply }, id: string, flags: { dryRun?: boolean }) => {
      const params = { id };
      if (flags.dryRun)
        return printReply(await call("GET /jobs/:id/undo", { params }), ({ message }) => [message]);
      printReply(await call("POST /jobs/:id/undo", { params }), (undo) => [
        `Job ${undo.id} undoes the steps of job ${id}`,
      ]);
    });

  const messages = cli.group<typeof routes>(
    "messages",
    "send messages to jobs, and list those that no job has taken",
  );
  messages("list", "list the messages that no job has taken, the newest first")
    .paged()
    .option("--key <key>", "with this key")
    .run(async ({ call, page, printPage }, { key }: { key?: string }) =>
      printPage(
        await call("GET /messages", { query: { key, ...page } }),
        ["ID", "KEY", "SENT", "KEPT UNTIL", "DATA"],
        (message) => [
          message.id,
          message.key,
          message.sentAt,
          message.expiresAt,
          cutShort(message.dataPreview, 80),
        ],
      ),
    );
  for (const add of [cli.command<typeof routes>, messages])
    add("send <key> [data]", "send a message, with data of JSON, to whichever job waits for its key")
      .json()
      .run(async ({ call, printReply }, key: string, text: string | undefined) =>
        printReply(await call("POST /messages", { body: { key, data: parseData(text) } }), ({ id }) => [
          `Sent message ${id}`,
        ]),
      );
}
